"""Study the first rows of a grid: where the data starts, and what its columns are called."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from justright.data.grid import ROW, Grid, Row, stripped
from justright.data.header import (
    DEEPEST_HEADER,
    Header,
    find_header,
    header_at,
    header_names,
    uncommented,
)
from justright.data.likeness import ROWS_TO_STUDY, Likeness, filled, is_value
from justright.data.text import COMMENT, unique_names
from justright.errors import InvalidInput

LONGEST_PREAMBLE = 20_000  # rows of comments
CELLS_TO_STUDY = 200_000
_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+(?:'(.+?)'|"(.+?)"|([^\s{]+))""")


@dataclass(frozen=True)
class Top:
    names: Row | None  # one for each column of the grid
    header_row: int  # 0 without one
    header: list[Row]  # every row of it
    left_out: list[int]
    data_start: int  # the first row that may be data
    like: Likeness


def first_rows(blocks: Iterator[pl.DataFrame], header_row: int | None) -> pl.DataFrame:
    """Whole blocks, until they hold enough rows to study."""
    taken, rows = [], 0
    for block in blocks:
        taken.append(block)
        rows += int((block.get_column(ROW) >= (header_row or 0)).sum())
        if rows >= ROWS_TO_STUDY:
            break
    return pl.concat(taken) if taken else pl.DataFrame({ROW: [], "0": []})


def study_top(
    grid: Grid, first: pl.DataFrame, header_row: int | None, wanted: Collection[str]
) -> Top:
    """The header is at `header_row`, or has most of the `wanted` names, or looks like one."""
    numbers, rows, comments = _written_rows(first, header_row)
    if not rows:
        raise InvalidInput(f"{grid.name} is empty. Upload a table with one row for each example.")
    skipped = sum(number < (header_row or 0) for number in numbers)
    like = Likeness(rows[skipped:] or rows)
    if header_row:
        if header_row not in numbers:
            raise InvalidInput(
                f"Row {header_row} of {grid.name} is blank or past the end, so it is no header. "
                "Set header_row to the line with the column names, counted from 1."
            )
        header = header_at(skipped, rows, numbers, like)
    elif (best := _most_wanted(rows, wanted)) is not None and header_row is None:
        header = header_at(best, rows, numbers, like)
    elif any(_ATTRIBUTE.match(row[0] or "") for row in comments.values()):
        header = Header(None, range(0))
    else:
        header = find_header(rows, numbers, like)
        if header_row == 0 or (wanted and all(name.startswith("column_") for name in wanted)):
            start = _data_start(header, rows, like)
            header = Header(None, range(start, start))

    start = header.rows.stop
    data_start = (
        numbers[start] if header.row is None and start < len(rows) else numbers[start - 1] + 1
    )
    above = {number: row for number, row in comments.items() if number < data_start}
    names: Row | None
    if header.row is not None:
        line, names = numbers[header.row], header_names(header, rows)
    else:
        line, names = _names_in_comments(above, like, grid.reading.delimiter)
    left_out = sorted({*numbers[:start], *above} - {line})
    names = _with_row_names(names, rows[start:], grid, line) if names else None
    return Top(names, line, [rows[i] for i in header.rows], left_out, data_start, like)


def _written_rows(
    first: pl.DataFrame, header_row: int | None
) -> tuple[list[int], list[Row], dict[int, Row]]:
    """The first rows that are neither blank nor comments, and the comments among them."""
    wanted = min(ROWS_TO_STUDY, max(CELLS_TO_STUDY // first.width, 20))
    above = int((first.get_column(ROW) < (header_row or 0)).sum())
    start = first.slice(max(above - DEEPEST_HEADER, 0), LONGEST_PREAMBLE)
    above = min(above, DEEPEST_HEADER)
    is_comment = start.to_series(1).cast(pl.String).str.contains(COMMENT).fill_null(False)
    is_comment &= start.get_column(ROW) != (header_row or 0)
    is_blank = pl.all_horizontal(pl.exclude(ROW).is_null())
    written = stripped(start.filter(~is_comment, ~is_blank).head(above + wanted)).rows()
    written = [row for row in written if any(row[1:])]
    comments = start.filter(is_comment)
    if not written:
        written, comments = stripped(comments.head(wanted)).rows(), comments.clear()
    return (
        [row[0] for row in written],
        [row[1:] for row in written],
        {row[0]: row[1:] for row in stripped(comments).iter_rows()},
    )


def _most_wanted(rows: Sequence[Row], wanted: Collection[str]) -> int | None:
    keys = {title.casefold() for title in wanted}
    matches = [
        sum(
            title.casefold() in keys
            for title, cell in zip(unique_names(row), row, strict=True)
            if cell
        )
        for row in (rows[:DEEPEST_HEADER] if keys else [])
    ]
    return matches.index(max(matches)) if any(matches) else None


def _data_start(header: Header, rows: Sequence[Row], like: Likeness) -> int:
    """Where a table that is said to have no header starts. Only titles above it are left out."""
    top = rows[: header.rows.stop]
    is_data = (like.width == 1 or filled(row) > 1 or is_value(row[0] or "") for row in top)
    return next((i for i, found in enumerate(is_data) if found), len(top))


def _names_in_comments(
    comments: dict[int, Row], like: Likeness, delimiter: str | None
) -> tuple[int, Row | None]:
    """ARFF declares each column, and NumPy writes the header as the last comment."""
    if not comments:
        return 0, None
    lines = ((delimiter or " ").join(filter(None, row)) for row in comments.values())
    declared = ["".join(found.groups("")) for line in lines if (found := _ATTRIBUTE.match(line))]
    line, last = max(comments.items())
    if len(declared) == like.width:
        return line, (*declared, *[None] * (len(last) - like.width))
    names = uncommented(last, is_spaced=delimiter == " ")
    fits = filled(names) == filled(names[: like.width]) == like.width > 1
    is_header = fits and not like.has_rows_like(names) and not any(":" in n for n in names if n)
    return (line, names) if is_header else (0, None)


def _with_row_names(names: Row, rows: Sequence[Row], grid: Grid, line: int) -> Row:
    """R writes no name above the row names, so its header is one cell short."""
    length = (grid.lengths or {}).get(line, 0)
    if not (rows and 0 < length < len(names) and filled(names) == length):
        return names
    firsts = [row[0] for row in rows]
    is_longer = 2 * sum(row[length] is not None for row in rows) > len(rows)
    are_names = len(set(firsts)) == len(rows) and not any(
        cell is None or (is_value(cell) and "." in cell and not cell.endswith(".1"))
        for cell in firsts
    )
    return (None, *names[:-1]) if is_longer and are_names else names
