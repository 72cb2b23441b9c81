"""Open a file by what its bytes say it is, and get its named, untyped columns."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

import clevercsv
import polars as pl

from justright.data.archives import ZIP_MAGIC, Archive, choose_part, refusing_damage
from justright.data.decoding import open_text
from justright.data.delimited import split_cells
from justright.data.layout import RawTable, find_table
from justright.data.limits import check_limit
from justright.data.records import NOT_A_RECORD, read_json, read_parquet
from justright.data.wording import listed, quoted
from justright.data.workbooks import XLS_MAGIC, read_sheet
from justright.errors import InvalidInput
from justright.spec.reading import ReadOptions

PARQUET_MAGIC = b"PAR1"
DEEPEST_PACKING = 2
_PACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_TABLE_SUFFIXES = {".csv", ".tsv", ".data", ".xlsx", ".xls", ".parquet", ".jsonl", ".arff", ".gz"}
_DAMAGE = (clevercsv.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException)


def read_raw_table(
    path: Path, name: str, options: ReadOptions, wanted: Collection[str] = ()
) -> RawTable:
    """`wanted` are the columns of the model that will predict from it."""
    with path.open("rb") as stream, refusing_damage(name, *_DAMAGE):
        table = _Reader(name, options, wanted).read(stream, path, depth=0)
    if options.sheet and not table.reading.sheet:
        raise InvalidInput(f"{name} has no sheets to choose from. Leave sheet out.")
    if table.reading.other_sheets and not options.sheet:
        table.warnings.append(
            f"Only {quoted(table.reading.sheet or '')} was read. "
            f"To read {listed(table.reading.other_sheets)} instead, set sheet."
        )
    return table


@dataclass(frozen=True)
class _Reader:
    name: str
    options: ReadOptions
    wanted: Collection[str]

    def read(self, stream: IO[bytes], path: Path | None, depth: int) -> RawTable:
        """`path` is None for a stream that is being unpacked."""
        start = stream.read(262)
        stream.seek(0)
        if depth > DEEPEST_PACKING or start[257:] == b"ustar":
            raise InvalidInput(
                f"{self.name} is a tar archive, or is packed many times over. "
                "Unpack it, and upload the table itself or a zip of it."
            )
        for magic, unpack in _PACKERS.items():
            if re.match(magic, start):
                return self.read(unpack(stream), None, depth + 1)
        if not start.startswith((PARQUET_MAGIC, ZIP_MAGIC, XLS_MAGIC)):
            return self._read_text(stream)
        if path is None:
            return self._read_unpacked(stream, depth)
        if start.startswith(PARQUET_MAGIC):
            return read_parquet(stream, self.name)
        archive = Archive(stream, self.name) if start.startswith(ZIP_MAGIC) else None
        if archive and not archive.is_workbook:
            return self._read_zip(archive, depth)
        grid = read_sheet(path, self.name, archive, self.options.sheet)
        return find_table(grid, self.options, self.wanted)

    def _read_unpacked(self, stream: IO[bytes], depth: int) -> RawTable:
        """These formats are read out of order, which is slow in a packed stream."""
        with TemporaryDirectory() as folder, (path := Path(folder) / "table").open("w+b") as copy:
            while block := stream.read(io.DEFAULT_BUFFER_SIZE * 128):
                check_limit(self.name, "unpacked bytes", copy.tell() + copy.write(block))
            copy.seek(0)
            return self.read(copy, path, depth)

    def _read_text(self, stream: IO[bytes]) -> RawTable:
        text = open_text(stream, self.name, self.options.encoding)
        head = "".join(islice(text.blocks(2**19), 2))
        if not head.strip():
            raise InvalidInput(
                f"{self.name} is empty. Upload a table with one row for each example."
            )
        start = "".join(re.sub(NOT_A_RECORD, "", head[:5000]).split()).lower()
        if start.startswith(("[[", "<?xml", "<!", "<html", "<table")):
            raise InvalidInput(
                f"{self.name} is a JSON, XML or HTML document, not a table. Save it as CSV."
            )
        if start.startswith(('{"', '[{"')):
            table = read_json(text, is_array=start.startswith("["))
        else:
            table = find_table(split_cells(text, head, self.options), self.options, self.wanted)
        return replace(table, warnings=table.warnings + text.warnings())

    def _read_zip(self, archive: Archive, depth: int) -> RawTable:
        """The one table, also among the notes that come with a download."""
        if archive.is_document:
            raise InvalidInput(
                f"{self.name} is a document of another kind. Save it as xlsx or CSV."
            )
        files = archive.files
        tables = [file for file in files if PurePosixPath(file).suffix.lower() in _TABLE_SUFFIXES]
        tables = tables or [file for file in files if not re.search("(?i)readme|licen|names", file)]
        sheet = self.options.sheet
        if len(tables) == 1 and sheet not in files:
            table = self.read(archive.open(tables[0]), None, depth + 1)
            if table.reading.sheet or not sheet:
                return table
        if not sheet:
            raise InvalidInput(
                f"{self.name} holds {listed(files) or 'no file'}. Set sheet to the name of the "
                "table to read, or upload one table on its own, or folders of images."
            )
        file = choose_part(self.name, "file", files, sheet)
        inner = replace(self, options=self.options.model_copy(update={"sheet": None}))
        table = inner.read(archive.open(file), None, depth + 1)
        chosen = {"sheet": file, "other_sheets": [other for other in tables if other != file][:100]}
        return replace(table, reading=table.reading.model_copy(update=chosen))
