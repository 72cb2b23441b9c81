"""Read a zip in place. No entry is ever extracted to a path."""

import gzip
import lzma
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from justright.data.limits import check_limit
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput

ZIP_MAGIC = b"PK\x03\x04"
DAMAGE = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "icon\r"}
_NAME_IS_UTF8 = 0x800


def is_gzip(start: bytes) -> bool:
    return start.startswith(b"\x1f\x8b")


@contextmanager
def refusing_damage(name: str, *also: type[BaseException]) -> Iterator[None]:
    try:
        yield
    except (OSError, *DAMAGE) + also as error:  # noqa: RUF005
        # bz2 has no error of its own, and a fault of the disk has a number.
        if isinstance(error, OSError) and error.errno:
            raise
        raise InvalidInput(
            f"{name} is damaged or cut short, so it cannot be read. Export it again."
        ) from error


def choose_part(name: str, noun: str, parts: Sequence[str], wanted: str) -> str:
    """The sheet or file that a user means: by name, whatever its case, or by number from 1."""
    key = wanted.strip().casefold()
    alike = [
        part
        for part in parts
        if key in (part.strip().casefold(), part.rpartition("/")[2].casefold())
    ]
    numbered = [part for number, part in enumerate(parts, 1) if str(number) == key]
    if not (found := [wanted] if wanted in parts else alike or numbered):
        raise InvalidInput(
            f"{name} has no {noun} {quoted(wanted)}. Set sheet to one of {listed(parts, 20)}."
        )
    return found[0]


class Archive:
    """The files that a person meant to put in a zip, without what their system added."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = name
        with refusing_damage(name, UnicodeDecodeError, NotImplementedError):
            self._zip = zipfile.ZipFile(stream)
        entries = self._zip.infolist()
        check_limit(name, "unpacked bytes", sum(entry.file_size for entry in entries))
        self._entries = {path: entry for entry in entries if _is_content(path := _path(entry))}
        self.files = sorted(self._entries)
        self.files_as_packed = list(self._entries)

    @property
    def is_workbook(self) -> bool:
        return "xl/workbook.xml" in self._entries

    @property
    def is_document(self) -> bool:
        """An Office or OpenDocument file, whose pictures are no dataset."""
        return self.is_workbook or not {"[Content_Types].xml", "mimetype"}.isdisjoint(self._entries)

    def size(self, file: str) -> int:
        return self._entries[file].file_size

    def open(self, file: str) -> IO[bytes]:
        try:
            return self._zip.open(self._entries[file])
        except RuntimeError as error:
            raise InvalidInput(
                f"{self.name} needs a password or an unusual unpacker. "
                "Unpack it, and zip it again without a password."
            ) from error


def _path(entry: zipfile.ZipInfo) -> str:
    path = entry.filename
    if not entry.flag_bits & _NAME_IS_UTF8:
        # macOS writes UTF-8 without saying so, and zipfile then takes it for the DOS code page.
        with suppress(UnicodeError):
            path = path.encode("cp437").decode()
    return unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./").lstrip("/")


def _is_content(path: str) -> bool:
    parts = path.casefold().split("/")
    return bool(parts[-1]) and not any(part[:1] == "." or part in _CLUTTER for part in parts)
