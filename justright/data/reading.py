"""The one reader: from a file to a table of typed columns, or to labelled images."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from justright.data.archives import ZIP_MAGIC, Archive, refusing_damage
from justright.data.columns import TypedColumn, type_column, usual_decimal_mark
from justright.data.formats import read_raw_table
from justright.data.images.collection import ImageCollection
from justright.data.images.folders import holds_images, read_folders
from justright.data.images.idx import idx_files, read_idx
from justright.data.info import Column, Inspection
from justright.data.layout import RawTable
from justright.data.npz import ArrayTable, holds_arrays, read_npz
from justright.data.numbers import DecimalMark
from justright.data.screening import reason_to_ignore
from justright.data.text import clean_name
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput
from justright.spec.datasets import DatasetOptions
from justright.spec.reading import Reading, ReadOptions

MOST_WARNINGS = 30


@dataclass(frozen=True)
class Table:
    name: str
    cells: dict[str, pl.Series]  # as the file has them
    columns: dict[str, TypedColumn]
    ignored: dict[str, str]  # the reason for each
    decimal: DecimalMark | None
    layout_warnings: list[str]
    reading: Reading
    defaults: DatasetOptions = field(default_factory=DatasetOptions)  # that the file implies

    @property
    def rows(self) -> int:
        return len(next(iter(self.cells.values())))

    def describe(self, name: str) -> Column:
        column = self.columns[name]
        kind = "ignored" if name in self.ignored else column.kind
        return Column(name=name, kind=kind, missing=column.values.null_count())

    def warnings(self, but_about: tuple[str | None, ...] = ()) -> list[str]:
        found = []
        for name, column in self.columns.items():
            if name in but_about:
                continue
            if name in self.ignored:
                found.append(f"Column {quoted(name)} is ignored because {self.ignored[name]}.")
            else:
                found += column.warnings
        if len(found) > MOST_WARNINGS:
            found[MOST_WARNINGS:] = [f"{len(found) - MOST_WARNINGS:,} more like these are omitted."]
        return self.layout_warnings + found

    def find_column(self, wanted: str) -> str:
        """The column that a user means, whatever its case or padding."""
        wanted = clean_name(wanted)
        if wanted in self.columns:
            return wanted
        alike = [name for name in self.columns if name.casefold() == wanted.casefold()]
        if len(alike) == 1:
            return alike[0]
        close = alike or get_close_matches(wanted, self.columns, n=1)
        hint = f"Did you mean {quoted(close[0])}?" if close else self.column_list()
        raise InvalidInput(f"{self.name} has no column {quoted(wanted)}. {hint}")

    def column_list(self) -> str:
        return f"Its columns are {listed(list(self.columns), most=40)}."


@contextmanager
def open_upload(path: Path, name: str, options: ReadOptions) -> Iterator[Table | ImageCollection]:
    """`name` is only for messages: the bytes decide the format. Images need the file open."""
    name = clean_name(name) or "The file"
    with path.open("rb") as stream:
        is_zip = stream.read(len(ZIP_MAGIC)) == ZIP_MAGIC
        with refusing_damage(name):
            upload = _read_archive(Archive(stream, name)) if is_zip else None
        yield upload or read_table(path, name)


def _read_archive(archive: Archive) -> Table | ImageCollection | None:
    """None for a workbook or a zipped table."""
    if archive.is_document:
        return None
    if files := idx_files(archive):
        return read_idx(archive, files)
    if holds_images(archive):
        return read_folders(archive)
    if not holds_arrays(archive):
        return None
    arrays = read_npz(archive)
    if isinstance(arrays, ArrayTable):
        return replace(type_table(arrays.raw, archive.name), defaults=arrays.options)
    return arrays


def read_table(path: Path, name: str) -> Table:
    return type_table(read_raw_table(path, name), name)


def type_table(raw: RawTable, name: str) -> Table:
    decimal = usual_decimal_mark(raw.columns)
    columns = {title: type_column(title, cells, decimal) for title, cells in raw.columns.items()}
    ignored = {
        title: reason
        for position, (title, column) in enumerate(columns.items())
        if (reason := reason_to_ignore(title, column, is_first=position == 0))
    }
    return Table(name, raw.columns, columns, ignored, decimal, raw.warnings, Reading(format="text"))


def inspect_file(path: Path, name: str, options: ReadOptions | None = None) -> Inspection:
    """How a file is read. Images have no columns."""
    with open_upload(path, name, options or ReadOptions()) as upload:
        if isinstance(upload, ImageCollection):
            return Inspection(rows=upload.rows, columns=[], warnings=upload.warnings)
    columns = [upload.describe(title) for title in upload.columns]
    return Inspection(
        rows=upload.rows, columns=columns, warnings=upload.warnings(), reading=upload.reading
    )
