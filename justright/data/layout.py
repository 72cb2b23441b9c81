"""Find the table in a grid of text cells, and say what was left out around it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import polars as pl

from justright.data.asides import Asides
from justright.data.grid import ROW, Grid, Row, compact_types, gather, stripped
from justright.data.likeness import ROWS_TO_STUDY, is_value
from justright.data.limits import check_shape
from justright.data.numbers import usual_decimal_mark
from justright.data.text import clean_name, unique_names
from justright.data.top import Top, first_rows, study_top
from justright.data.wording import counted, listed
from justright.errors import InvalidInput
from justright.spec.reading import DecimalMark, Reading, ReadOptions

FEW_ROWS = 20


@dataclass(frozen=True)
class RawTable:
    columns: dict[str, pl.Series]
    warnings: list[str]
    reading: Reading


def find_table(grid: Grid, options: ReadOptions, wanted: Collection[str] = ()) -> RawTable:
    """`wanted` are a model's columns. Its answers must line up with the file, so then a row that
    might be data is never left out."""
    blocks = grid.blocks()
    first = first_rows(blocks, options.header_row)
    top = study_top(grid, first, options.header_row, wanted)
    first = first.filter(pl.col(ROW) >= top.data_start)
    every_row, decimal = _body(grid, top, first, blocks, options, keeps_text=bool(wanted))
    body = _without_blanks(every_row, grid.name)

    warnings: list[str] = []
    if top.names and (other := Asides(body, top.like).other_table(top.names)):
        above = body.filter(pl.col(ROW) < other)
        if 2 * above.height < body.height and not (wanted or options.header_row):
            return find_table(grid, options.model_copy(update={"header_row": other}))
        body = above
        warnings.append(
            f"Another table starts in row {other}, and was left out. "
            f"To read that one, set header_row to {other}."
        )
    body, left_out = _without_asides(body, top, decimal or ".", not wanted, warnings)
    if top.names:
        body = _without_overlong_rows(body, top, grid, bool(wanted), warnings)
    if wanted:
        body = _with_blanks(body, every_row, left_out, warnings)
    _check_has_rows(body, grid.name)
    columns = _named(body, top.names, warnings) if top.names else _numbered(body, wanted)
    check_shape(grid.name, body.height, len(columns))
    decided = {"header_row": top.header_row, "decimal": decimal}
    if not top.names and options.header_row is None:
        warnings.insert(
            0,
            f"No header was found, so the columns are named column_1 to column_{len(columns)}. "
            "If a line has the names, set header_row to its number.",
        )
    elif (
        options.header_row is None and not wanted and 2 * sum(map(is_value, columns)) > len(columns)
    ):
        warnings.append(
            f"The numbers in row {top.header_row} were taken for column names. "
            "If they are data, set header_row to 0."
        )
    return RawTable(columns, warnings, grid.reading.model_copy(update=decided))


def _body(
    grid: Grid,
    top: Top,
    first: pl.DataFrame,
    later: Iterator[pl.DataFrame],
    options: ReadOptions,
    keeps_text: bool,
) -> tuple[pl.DataFrame, DecimalMark | None]:
    sample = stripped(first.head(ROWS_TO_STUDY))
    decimal = options.decimal or usual_decimal_mark(sample.drop(ROW))
    second, types = list(islice(later, 1)), {}
    # A small file stays text, which keeps the spelling of each cell for messages.
    if second and first.height and not keeps_text:
        chosen = {clean_name(name).casefold() for name in options.kinds}
        names = unique_names(top.names or [f"column_{i}" for i in range(1, first.width)])
        free = [str(i) for i, name in enumerate(names) if name.casefold() not in chosen]
        types = compact_types(sample.select(free), decimal or ".")
    return gather(grid, first, chain(second, later), types, decimal or "."), decimal


def _without_blanks(body: pl.DataFrame, name: str) -> pl.DataFrame:
    cells = body.drop(ROW)
    if all(column.has_nulls() for column in cells):
        body = body.filter(cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
    _check_has_rows(body, name)
    return body


def _check_has_rows(body: pl.DataFrame, name: str) -> None:
    if body.is_empty():
        raise InvalidInput(
            f"{name} has a header but no rows. Add one row for each example, or set header_row "
            "to 0 if its first line is data."
        )


def _without_asides(
    body: pl.DataFrame, top: Top, decimal: DecimalMark, doubtful_too: bool, warnings: list[str]
) -> tuple[pl.DataFrame, list[int]]:
    asides = Asides(body, top.like, decimal)
    repeats = (row for header in top.header for row in asides.repeats(header))
    found = sorted({*repeats, *asides.notes(doubtful_too), *asides.footer(doubtful_too)})
    if left_out := [row for row in top.left_out if doubtful_too or row > top.header_row] + found:
        is_next = top.header_row + 1 in top.left_out and top.names
        hint = f" If row {top.header_row + 1} has the names, set header_row." if is_next else ""
        warnings.append(
            f"Left out {counted(len(left_out), 'row')} of titles, units, repeated names, totals "
            f"or notes: row {listed(left_out)}.{hint}"
        )
    return _without_rows(body, found), found


def _without_rows(body: pl.DataFrame, rows: list[int]) -> pl.DataFrame:
    """A footer is cut off, which copies nothing."""
    if rows == body.get_column(ROW).tail(len(rows)).to_list():
        return body.head(body.height - len(rows))
    return body.filter(~pl.col(ROW).is_in(rows))


def _without_overlong_rows(
    body: pl.DataFrame, top: Top, grid: Grid, refuses_any: bool, warnings: list[str]
) -> pl.DataFrame:
    """A stray separator shifts every cell after it, so such a row cannot be trusted."""
    if not top.names or grid.lengths is None:
        return body
    named = max(i for i, title in enumerate(top.names, 1) if title)
    length = max(named, grid.lengths.get(top.header_row, 0))
    cells = body.drop(ROW).get_columns()
    is_overlong = pl.repeat(False, body.height, eager=True)
    for column in cells[length:]:
        is_overlong |= column.is_not_null()
    # Under a blank name, a shifted row shows what belongs in the column before.
    if named < length and 0 < (spill := cells[named]).count() <= body.height // 20 + 2:
        spill = spill.cast(pl.String)
        if named - 1 in top.like.numeric:
            is_overlong |= spill.is_in([cell for cell in spill.drop_nulls() if is_value(cell)])
        else:
            is_overlong |= spill.is_in(cells[named - 1].cast(pl.String).implode())
    if not (rows := body.get_column(ROW).filter(is_overlong).to_list()):
        return body
    if refuses_any or len(rows) > max(min(2, body.height // 2), body.height // 20):
        raise InvalidInput(
            f"{grid.name} has {counted(named, 'column name')}, but more cells in row "
            f"{listed(rows)}. Give every column a name, and put quotes around cells that contain "
            "the separator. If the separator or the header is another, set delimiter or header_row."
        )
    warnings.append(
        f"Left out {counted(len(rows), 'row')} with more cells than the header has names: "
        f"row {listed(rows)}. Put quotes around cells that contain the separator."
    )
    return _without_rows(body, rows)


def _with_blanks(
    body: pl.DataFrame, every_row: pl.DataFrame, left_out: list[int], warnings: list[str]
) -> pl.DataFrame:
    """A row of empty cells may be an example of which nothing is known, unless it ends the file."""
    kept = every_row.filter(pl.col(ROW) <= body.get_column(ROW).max())
    kept = _without_rows(kept, left_out)
    if blank := kept.height - body.height:
        warnings.append(f"Kept {counted(blank, 'blank row')}, with every value missing.")
    if blank := every_row.height - kept.height - len(left_out):
        warnings.append(f"Left out {counted(blank, 'blank row')} at the end.")
    return kept


def _numbered(body: pl.DataFrame, wanted: Collection[str]) -> dict[str, pl.Series]:
    """Without the empty columns, unless these are the missing values of a few rows to predict."""
    cells = body.drop(ROW).get_columns()
    used = [i for i, column in enumerate(cells) if column.count()]
    positions = [int(name[7:]) for name in wanted if re.fullmatch(r"column_\d+", name)]
    needed = max(positions, default=0)
    is_by_place = wanted and (len(used) < needed or body.height <= FEW_ROWS)
    kept = cells[: max(used[-1] + 1, needed)] if is_by_place else [cells[i] for i in used]
    return {f"column_{i}": column.alias("cell") for i, column in enumerate(kept, 1)}


def _named(body: pl.DataFrame, names: Row, warnings: list[str]) -> dict[str, pl.Series]:
    cells = [column.alias("cell") for column in body.drop(ROW)]
    last = max(i for i, title in enumerate(names) if title)
    beside = [i for i in range(last + 1, len(cells)) if 0 < 4 * cells[i].count() <= body.height]
    if beside:
        warnings.append(
            f"Left out the notes beside the table, in column {listed([i + 1 for i in beside])}."
        )
    kept = [i for i, title in enumerate(names) if title or (cells[i].count() and i not in beside)]
    return dict(zip(unique_names([names[i] for i in kept]), (cells[i] for i in kept), strict=True))
