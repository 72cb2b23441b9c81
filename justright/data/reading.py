"""The one reader: from a file to a table of typed columns."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from justright.data.columns import TypedColumn, type_column, usual_decimal_mark
from justright.data.formats import read_raw_table
from justright.data.info import Column, Inspection
from justright.data.numbers import DecimalMark
from justright.data.screening import reason_to_ignore
from justright.data.text import clean_name
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput

MOST_WARNINGS = 30


@dataclass(frozen=True)
class Table:
    name: str
    cells: dict[str, pl.Series]  # as the file has them
    columns: dict[str, TypedColumn]
    ignored: dict[str, str]  # the reason for each
    decimal: DecimalMark | None
    layout_warnings: list[str]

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


def read_table(path: Path, name: str) -> Table:
    name = clean_name(name) or "The file"
    raw = read_raw_table(path, name)
    decimal = usual_decimal_mark(raw.columns)
    columns = {title: type_column(title, cells, decimal) for title, cells in raw.columns.items()}
    ignored = {
        title: reason
        for position, (title, column) in enumerate(columns.items())
        if (reason := reason_to_ignore(title, column, is_first=position == 0))
    }
    return Table(name, raw.columns, columns, ignored, decimal, raw.warnings)


def inspect_file(path: Path, name: str) -> Inspection:
    """How a file is read. `name` is only for messages: the bytes decide the format."""
    table = read_table(path, name)
    columns = [table.describe(title) for title in table.columns]
    return Inspection(rows=table.rows, columns=columns, warnings=table.warnings())
