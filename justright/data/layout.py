"""Find the table in a grid of text cells, and say what was left out around it."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from justright.data.header import DEEPEST_HEADER, ROWS_TO_STUDY, Row, find_header
from justright.data.limits import check_shape
from justright.data.text import unique_names
from justright.data.wording import counted, listed
from justright.errors import InvalidInput

ROW, FILLED = "row", "filled"
LONGEST_FOOTER = 10
_FOOTER = re.compile(
    r"(?i)\W*((grand |sub)?totals?|sum|summe|gesamt|totaal|totale|average|mean|合计|合計|итого)\W*$"
    r"|(totals?|sources?|notes?)\b\W"
)


@dataclass(frozen=True)
class RawTable:
    columns: dict[str, pl.Series]
    warnings: list[str]


def find_table(grid: pl.DataFrame, name: str) -> RawTable:
    grid = _without_blanks(grid, name)
    top = grid.drop(ROW, FILLED).head(ROWS_TO_STUDY).rows()
    header = find_header(top)
    body = grid.slice(header.data_start)
    numbers = grid.get_column(ROW).head(header.data_start).to_list()
    left_out = [number for i, number in enumerate(numbers) if i != header.row]

    warnings = []
    names: Row
    if header.row is None:
        names = _numbered(len(top[0]))
        warnings.append(
            f"No header was found, so the columns are named column_1 to {names[-1]}. "
            "To name them, add a first line of names."
        )
    else:
        names = top[header.row]

    not_data = body.select(_is_note(body) | _repeats(names) | _is_footer(body)).to_series()
    if not_data.any():
        left_out += body.get_column(ROW).filter(not_data).to_list()
        body = body.filter(~not_data)
    if left_out:
        warnings.append(
            f"Left out {counted(len(left_out), 'row')} of titles, units, repeated names, totals "
            f"or notes: row {listed(left_out)}."
        )
    return _named(_without_overlong_rows(body, names, name, warnings), names, name, warnings)


def find_every_row(wanted: Collection[str], grid: pl.DataFrame, name: str) -> RawTable:
    """For predictions, which must line up with the file: no row below the header is left out.

    The header is the row with most of the wanted names, so that one row of data is enough.
    """
    grid = _without_blanks(grid, name)
    top = grid.drop(ROW, FILLED).head(DEEPEST_HEADER).rows()
    keys = {title.casefold() for title in wanted}
    matches = [sum(title.casefold() in keys for title in unique_names(row)) for row in top]
    header = matches.index(max(matches))
    names: Row = top[header]
    body, warnings = grid.slice(header + 1), []
    if not any(matches) and keys <= set(numbered := _numbered(len(names))):
        names, body = numbered, grid
        warnings.append(f"No header was found, so the columns are column_1 to {names[-1]}.")
    _without_overlong_rows(body, names, name, warnings, refuses_any=True)

    numbers = body.get_column(ROW)
    blank = numbers[-1] - numbers[0] + 1 - body.height if body.height else 0
    # A blank line after every row is double spacing.
    if blank and not (body.height > 2 and (numbers.diff().drop_nulls() == 2).all()):
        check_shape(name, body.height + blank, len(names))
        every = pl.int_range(numbers[0], numbers[-1] + 1, eager=True).cast(numbers.dtype)
        body = every.to_frame(ROW).join(body, on=ROW, how="left", maintain_order="left")
        warnings.append(f"Kept {counted(blank, 'blank row')}, with every value missing.")
    return _named(body, names, name, warnings)


def _numbered(width: int) -> tuple[str, ...]:
    return tuple(f"column_{i}" for i in range(1, width + 1))


def _named(body: pl.DataFrame, names: Row, name: str, warnings: list[str]) -> RawTable:
    if body.is_empty():
        raise InvalidInput(f"{name} has a header but no rows. Add one row for each example.")
    kept = [
        (title, column.alias("cell"))
        for title, column in zip(names, body.drop(ROW, FILLED), strict=True)
        if title or column.null_count() < len(column)
    ]
    titles, columns = zip(*kept, strict=True)
    return RawTable(dict(zip(unique_names(titles), columns, strict=True)), warnings)


def _without_blanks(grid: pl.DataFrame, name: str) -> pl.DataFrame:
    """Strip the cells, number the rows as the file does, and drop blank rows and columns."""
    # Stripping copies a column, which costs far more than looking for padding.
    cells = pl.all()
    is_padded = (cells < "!") | cells.str.ends_with(" ")
    padded = [column.name for column in grid.select(is_padded.any()) if column.item()]
    stripped = pl.col(padded).str.strip_chars()
    grid = grid.with_columns(pl.when(stripped != "").then(stripped).name.keep())
    used = [column for column in grid if column.null_count() < len(column)]
    if not used:
        raise InvalidInput(f"{name} is empty. Upload a table with one row for each example.")
    grid = (
        pl.DataFrame({str(i): column for i, column in enumerate(used)})
        .with_columns(pl.sum_horizontal(cells.is_not_null()).alias(FILLED))
        .with_row_index(ROW, offset=1)
    )
    return grid.filter(pl.col(FILLED) > 0) if 0 in grid.get_column(FILLED) else grid


def _is_note(body: pl.DataFrame) -> pl.Expr:
    """A lone text in the first column that is not one of that column's usual values."""
    first, lone = pl.col("0"), pl.col(FILLED) == 1
    width = body.drop(ROW, FILLED).width
    if width == 1 or not body.select(lone.any()).item():
        return pl.repeat(False, pl.len())
    note = lone & first.is_not_null() & ~first.is_in(first.filter(~lone).implode())
    note &= first.str.contains(r"[\p{L}`#]").fill_null(False)
    # With two columns, a lone cell above the end is more likely a row that lacks its label.
    return note if width > 2 else note & lone.cum_min(reverse=True)


def _repeats(names: Row) -> pl.Expr:
    named = [(str(i), name) for i, name in enumerate(names) if name]
    return pl.all_horizontal(pl.col(i).eq_missing(name) for i, name in named[:8])


def _is_footer(body: pl.DataFrame) -> pl.Expr:
    cells = body.drop(ROW, FILLED)
    found = []
    for position in range(body.height - 1, max(body.height - LONGEST_FOOTER, 1), -1):
        row = cells.row(position)
        index, first = next((i, cell) for i, cell in enumerate(row) if cell)
        labelled = _FOOTER.match(first) and (cells.to_series(index) == first).sum() == 1
        if labelled or (None in row and _sums_up(row, cells.head(position))):
            found.append(body.get_column(ROW)[position])
        elif body.get_column(FILLED)[position] > 1:
            break
    return pl.col(ROW).is_in(found)


def _sums_up(row: Row, above: pl.DataFrame) -> bool:
    totals = pl.Series(row, dtype=pl.String).cast(pl.Float64, strict=False)
    columns = [(total, column) for total, column in zip(totals, above, strict=True) if total]
    return (
        above.height >= 5
        and len(columns) > 0
        and all(
            (values := column.cast(pl.Float64, strict=False)).ne(0).sum() > 2
            and math.isclose(values.sum(), total, rel_tol=1e-6)
            for total, column in columns
        )
    )


def _without_overlong_rows(
    body: pl.DataFrame, names: Row, name: str, warnings: list[str], refuses_any: bool = False
) -> pl.DataFrame:
    """A stray separator shifts every cell after it, so such a row cannot be trusted."""
    width = max(i for i, title in enumerate(names, 1) if title)
    if width == len(names):
        return body
    overlong = pl.any_horizontal(pl.col(str(i)).is_not_null() for i in range(width, len(names)))
    rows = body.filter(overlong).get_column(ROW).to_list()
    if not rows:
        return body
    if refuses_any or len(rows) > max(min(2, body.height // 2), body.height // 20):
        raise InvalidInput(
            f"{name} has {counted(width, 'column name')}, but more cells in row {listed(rows)}. "
            "Give every column a name, and put quotes around cells that contain the separator."
        )
    warnings.append(
        f"Left out {counted(len(rows), 'row')} with more cells than the header has names: "
        f"row {listed(rows)}. Put quotes around cells that contain the separator."
    )
    return body.filter(~overlong)
