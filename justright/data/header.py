"""Tell the header from the titles above it, the units below it and the data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from justright.data.text import MISSING

Row = tuple[str | None, ...]

ROWS_TO_STUDY = 200
DEEPEST_HEADER = 50
# Numbers, dates and times in any spelling. Names such as x1 or 2nd do not match.
_VALUE = re.compile(r"[\W_]*\d(?:[\d\W]|[eET](?=[-+\d])|Z$)*|\d\d?\W+[A-Za-z]{3,9}\W+\d{2,4}")


@dataclass(frozen=True)
class Header:
    row: int | None  # None when the table starts with data
    data_start: int


def _is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None


def find_header(rows: Sequence[Row]) -> Header:
    """Find the header among the first rows of a grid, none of them blank."""
    body = _Body(rows)
    top = rows[:DEEPEST_HEADER]
    usual = median_low(map(_filled, rows[len(rows) // 2 :]))
    first_data = next(
        (i for i, row in enumerate(top) if _filled(row) >= usual and body.has_rows_like(row)),
        len(top),
    )
    above = [
        i for i in range(first_data) if 2 * _filled(top[i]) > usual or _filled(top[i]) == usual - 1
    ]
    candidates = [i for i in above if not body.has_rows_like(top[i])]
    candidates = [i for i in candidates if _filled(top[i]) > 1 or usual == 1 or not top[i][0]]
    if not candidates:
        return Header(None, next((i for i in above if body.has_rows_like(top[i])), first_data))
    header = max(candidates, key=lambda i: _name_count(top[i]))
    start = header + 1
    while start < min(first_data, header + 3) and body.is_units(top[start]):
        start += 1
    return Header(header, start)


class _Body:
    """What the cells of each column are like, to judge whether a row belongs among them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.copies = Counter(rows)
        self.numeric: list[int] = []
        self.categories: dict[int, Counter[str]] = {}
        lower_rows = rows[min(max(len(rows) // 4, 1), DEEPEST_HEADER) :]
        for i in range(len(rows[0])):
            cells = [cell for row in lower_rows if (cell := _present(row[i]))]
            if 2 * sum(map(_is_value, cells)) > len(cells):
                self.numeric.append(i)
            elif cells and 2 * len(set(cells)) <= len(cells):
                self.categories[i] = Counter(cell for row in rows if (cell := row[i]))

    def has_rows_like(self, row: Row) -> bool:
        cells = self._numeric_cells(row)
        values = [cell for cell in cells if _is_value(cell)]
        # A header may be repeated further down, so its own copies do not count.
        recurs = [
            seen[cell] > self.copies[row] or seen[cell] > seen.total() / 5 > 1
            for i, seen in self.categories.items()
            if (cell := _present(row[i]))
        ]
        against = len(cells) - len(values) + recurs.count(False)
        if _is_numbering(values, least=2 if against else 3) and not any(recurs):
            return sum(_is_numbering(self._numeric_cells(other), 2) for other in self.copies) > 2
        return len(values) + sum(recurs) > against

    def is_units(self, row: Row) -> bool:
        cells = self._numeric_cells(row)
        # A dash is how a table says that a column has no unit.
        is_labelled = bool(cells) or any(row[i] == "-" for i in self.numeric)
        return is_labelled and not any(map(_is_value, cells)) and not self.has_rows_like(row)

    def _numeric_cells(self, row: Row) -> list[str]:
        return [cell for i in self.numeric if (cell := _present(row[i]))]


def _is_numbering(cells: Sequence[str], least: int) -> bool:
    """Whether these are names like 0, 1, 2 or 2019, 2020, 2021."""
    if len(cells) < least or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    steps = {int(right) - int(left) for left, right in pairwise(cells)}
    return steps == {1} or (len(cells) > 3 and len(steps) == 1 and min(steps) > 0)


def _name_count(row: Row) -> float:
    """Group names and units repeat or leave gaps, and real names are seldom numbers."""
    return sum(0.5 if _is_value(cell) else 1 for cell in set(row) if cell)


def _present(cell: str | None) -> str | None:
    return None if cell is None or cell.lower() in MISSING else cell


def _filled(row: Row) -> int:
    return len(row) - row.count(None)
