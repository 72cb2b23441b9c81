"""Turn bytes into blocks of text. chardet finds the encoding."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import chardet
import numpy as np

from justright.data.limits import check_limit
from justright.errors import InvalidInput

SAMPLE_BYTES = 2**16
BLOCK = 2**22
ROWS_AROUND_A_TABLE = 1000  # of titles and notes, which no limit counts
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs"),
)


@dataclass
class Text:
    stream: IO[bytes]
    name: str
    encoding: str
    most_lines: int
    is_doubtful: bool  # a guess at a code page other than the usual one
    is_garbled: bool = False  # known once it has been read

    def blocks(self, size: int = BLOCK) -> Iterator[str]:
        """From the start, in whole lines that each end in a plain line feed."""
        self.stream.seek(0)
        decoder = codecs.getincrementaldecoder(self.encoding)(errors="replace")
        text = io.IncrementalNewlineDecoder(decoder, translate=True)
        rest = ""
        try:
            while content := self.stream.read(size):
                block = rest + text.decode(content)
                end = block.rfind("\n") + 1
                rest = block[end:]
                check_limit(self.name, "characters in one line", len(rest))
                if end:
                    yield self._cleaned(block[:end])
            # DOS ends a file with Ctrl-Z.
            if rest := (rest + text.decode(b"", final=True)).rstrip("\x1a\n"):
                yield self._cleaned(rest + "\n")
        except UnicodeError as error:
            raise InvalidInput(
                f"{self.name} is not in {self.encoding}. Set another encoding, or leave it out."
            ) from error

    def _cleaned(self, block: str) -> str:
        self.is_garbled |= "\ufffd" in block
        # Two files joined leave a byte-order mark in the middle.
        return block.replace("\0", "").replace("\ufeff", "")

    def warnings(self) -> list[str]:
        way_out = "If the file is in another encoding, set encoding."
        if self.is_garbled:
            lost = f"Some characters could not be read as {self.encoding}, and show as \ufffd."
            return [f"{lost} {way_out}"]
        return [f"The text was read as {self.encoding}. {way_out}"] if self.is_doubtful else []


def open_text(stream: IO[bytes], name: str, encoding: str | None) -> Text:
    sample, line_ends = _survey(stream, name)
    found = encoding or chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise InvalidInput(
            f"{name} is binary data, not a table. Upload CSV, Parquet, xlsx or JSON Lines, "
            "which may be in a gzip or zip file. If it is text, set encoding."
        )
    is_doubtful = not (encoding or found.lower().startswith(("ascii", "utf", "windows-1252")))
    return Text(stream, name, found.lower(), line_ends + 1, is_doubtful)


def count_of(byte: bytes, content: bytes) -> int:
    """Several times quicker than bytes.count."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(byte)))


def _survey(stream: IO[bytes], name: str) -> tuple[bytes, int]:
    """The bytes that show the encoding, and the line ends. A file past a limit is never kept."""
    sample, size, rows, line, ends = b"", 0, 0, 0, 0
    while block := stream.read(SAMPLE_BYTES):
        size += len(block)
        feeds = count_of(b"\n", block)
        ends += feeds + (count_of(b"\r", block) if b"\r" in block else 0)
        # Between quotes, a line feed may not end a row.
        rows += 0 if b'"' in block else feeds
        line = 0 if feeds or b"\r" in block else line + len(block)
        check_limit(name, "unpacked bytes", size)
        check_limit(name, "rows", rows - ROWS_AROUND_A_TABLE)
        check_limit(name, "characters in one line", line)
        # ASCII says nothing about the encoding, and the first accent may come late.
        if not sample or (sample.isascii() and not block.isascii()):
            sample = block
        elif len(sample) == SAMPLE_BYTES:
            sample += block  # which may hold the rest of that accent
    return _telling(sample), ends


def _telling(sample: bytes) -> bytes:
    """chardet knows prose, and a table's plain cells drown the few accents that it goes by."""
    if sample.isascii():
        return sample[:4096]
    if b"\0" in sample:  # UTF-16 has no plain bytes to leave out
        return sample
    words = dict.fromkeys(re.split(rb"[\0-?]", sample))
    return b",".join(word for word in words if not word.isascii())
