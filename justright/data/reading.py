"""The one reader: from a file to a table of typed columns, or to labelled images."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from justright.data.archives import ZIP_MAGIC, Archive, refusing_damage
from justright.data.columns import Habits, TypedColumn, type_column
from justright.data.formats import read_raw_table
from justright.data.images.collection import ImageCollection
from justright.data.images.folders import holds_images, read_folders
from justright.data.images.idx import idx_files, read_idx
from justright.data.info import Column, Inspection
from justright.data.layout import RawTable
from justright.data.npz import ArrayTable, holds_arrays, read_npz
from justright.data.numbers import usual_decimal_mark, without_words
from justright.data.screening import GUESSES, reason_to_ignore
from justright.data.splitting import Mask
from justright.data.text import clean_name
from justright.data.threads import on_all_cores
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput
from justright.spec.datasets import DatasetOptions
from justright.spec.reading import ColumnKind, Reading, ReadOptions

MOST_WARNINGS = 30
SET_ASIDE = "kinds says so"


@dataclass(frozen=True)
class Table:
    name: str
    cells: dict[str, pl.Series]  # as the file has them; a large file's plain numbers are floats
    columns: dict[str, TypedColumn]
    ignored: dict[str, str]  # the reason for each
    habits: Habits
    kinds: dict[str, ColumnKind]  # that the user chose
    layout_warnings: list[str]
    reading: Reading
    defaults: DatasetOptions = field(default_factory=DatasetOptions)  # that the file implies

    @property
    def rows(self) -> int:
        return len(next(iter(self.cells.values())))

    def typed_from(self, name: str, rows: Mask) -> TypedColumn:
        """A column's kind and values, as only these rows show them."""
        return type_column(name, self.cells[name].filter(rows), self.habits, self.kinds.get(name))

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
        return _find_column(wanted, self.columns, self.name)

    def column_list(self) -> str:
        return _column_list(self.columns)


def _find_column(wanted: str, names: Collection[str], file: str) -> str:
    wanted = clean_name(wanted)
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold() == wanted.casefold()]
    if len(alike) == 1:
        return alike[0]
    close = alike or get_close_matches(wanted, names, n=1)
    hint = f"Did you mean {quoted(close[0])}?" if close else _column_list(names)
    raise InvalidInput(f"{file} has no column {quoted(wanted)}. {hint}")


def _column_list(names: Collection[str]) -> str:
    return f"Its columns are {listed(list(names), most=40)}."


@contextmanager
def open_upload(path: Path, name: str, options: ReadOptions) -> Iterator[Table | ImageCollection]:
    """`name` is only for messages: the bytes decide the format. Images need the file open."""
    name = clean_name(name) or "The file"
    with path.open("rb") as stream:
        is_zip = stream.read(len(ZIP_MAGIC)) == ZIP_MAGIC
        with refusing_damage(name):
            upload = _read_archive(Archive(stream, name), options) if is_zip else None
        yield upload or read_table(path, name, options)


def _read_archive(archive: Archive, options: ReadOptions) -> Table | ImageCollection | None:
    """None for a workbook or a zipped table."""
    if archive.is_document or options.sheet:
        return None
    if files := idx_files(archive):
        return read_idx(archive, files)
    if holds_images(archive):
        return read_folders(archive)
    if not holds_arrays(archive):
        return None
    arrays = read_npz(archive)
    if isinstance(arrays, ArrayTable):
        return replace(type_table(arrays.raw, archive.name, options), defaults=arrays.options)
    return arrays


def read_table(path: Path, name: str, options: ReadOptions) -> Table:
    return type_table(read_raw_table(path, name, options), name, options)


def type_table(raw: RawTable, name: str, options: ReadOptions) -> Table:
    kinds = {_find_column(title, raw.columns, name): kind for title, kind in options.kinds.items()}
    cells = {title: without_words(each, options.missing) for title, each in raw.columns.items()}
    decimal = options.decimal or raw.reading.decimal or usual_decimal_mark(cells.values())
    habits = Habits(options, decimal, delimiter=raw.reading.delimiter)

    def typed(title: str) -> TypedColumn:
        return type_column(title, cells[title], habits, kinds.get(title))

    columns = dict(zip(cells, on_all_cores(typed, list(cells)), strict=True))
    orders = [column.date_orders for column in columns.values() if column.date_orders]
    if len(shown := {fitting[0] for fitting in orders if len(fitting) == 1}) == 1:
        habits = replace(habits, date_order=shown.pop())
        columns |= {title: typed(title) for title in cells if len(columns[title].date_orders) > 1}
    for title, kind in kinds.items():
        _check_kind(title, kind, columns[title], cells[title], name)

    ignored = {
        title: reason
        for position, (title, column) in enumerate(columns.items())
        if (reason := _why_ignored(title, column, position, kinds.get(title)))
    }
    order = habits.date_order or next((fitting[0] for fitting in orders), None)
    reading = raw.reading.model_copy(update={"decimal": decimal, "date_order": order})
    return Table(name, cells, columns, ignored, habits, kinds, raw.warnings, reading)


def _check_kind(
    title: str, kind: ColumnKind, column: TypedColumn, cells: pl.Series, name: str
) -> None:
    is_lost = column.kind != kind or (cells.count() > 0 and column.values.count() == 0)
    if kind != "ignored" and is_lost:
        raise InvalidInput(
            f"No cell in column {quoted(title)} of {name} can be read as a {kind}. "
            "Give it another kind, or leave it out of kinds."
        )


def _why_ignored(
    title: str, column: TypedColumn, position: int, kind: ColumnKind | None
) -> str | None:
    if kind == "ignored":
        return SET_ASIDE
    reason = reason_to_ignore(title, column, is_first=position == 0)
    return None if kind and reason in GUESSES else reason


def inspect_file(path: Path, name: str, options: ReadOptions | None = None) -> Inspection:
    """How a file is read. Images have no columns."""
    with open_upload(path, name, options or ReadOptions()) as upload:
        if isinstance(upload, ImageCollection):
            return Inspection(rows=upload.rows, columns=[], warnings=upload.warnings)
    columns = [upload.describe(title) for title in upload.columns]
    return Inspection(
        rows=upload.rows, columns=columns, warnings=upload.warnings(), reading=upload.reading
    )
