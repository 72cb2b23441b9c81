"""What the rows of a table are like, to judge whether another row belongs among them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from justright.data.grid import Row
from justright.data.text import MISSING

ROWS_TO_STUDY = 300
FIRST_COLUMNS, LAST_COLUMNS = 80, 20
# Numbers, dates and times in any spelling. Names such as x1 or 2nd do not match.
_VALUE = re.compile(
    r"[\W_]*\d(?:[\d\W]|[eET](?=[-+\d])|Z$|[AaPp][Mm]$)*|\d\d?\W+[A-Za-z]{3,9}\W+\d{2,4}"
)
_RULE = re.compile(r"[-=_+:|─━═┼ ]+")


def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None


def is_rule(row: Row) -> bool:
    """A line drawn with dashes, as SQL shells and Markdown put under a header."""
    cells = [cell for cell in row if cell]
    return any(len(cell) > 2 for cell in cells) and all(map(_RULE.fullmatch, cells))


def filled(row: Row) -> int:
    return len(row) - row.count(None)


class Likeness:
    def __init__(self, rows: Sequence[Row]) -> None:
        """`rows` are the first of a grid, of which up to a quarter may be no data."""
        self.copies = Counter(rows)
        self.numeric: list[int] = []
        self.categories: dict[int, Counter[str]] = {}
        lower_rows = rows[max(len(rows) // 4, 1) :] or rows
        used = [i for i in range(len(rows[0])) if any(row[i] for row in lower_rows)]
        self.width = used[-1] + 1 if used else len(rows[0])
        for i in dict.fromkeys(used[:FIRST_COLUMNS] + used[-LAST_COLUMNS:]):
            cells = [cell for row in lower_rows if (cell := _present(row[i]))]
            if 2 * sum(map(is_value, cells)) > len(cells):
                self.numeric.append(i)
            elif cells and 2 * len(set(cells)) <= len(cells):
                self.categories[i] = Counter(cell for row in rows if (cell := row[i]))

    def has_rows_like(self, row: Row) -> bool:
        cells = self._numeric_cells(row)
        values = [cell for cell in cells if is_value(cell)]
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
        """Words where the numbers should be."""
        cells = self._numeric_cells(row)
        # A dash is how a table says that a column has no unit.
        is_labelled = bool(cells) or any(row[i] == "-" for i in self.numeric)
        return is_labelled and not any(map(is_value, cells)) and not self.has_rows_like(row)

    def is_prose(self, row: Row) -> bool:
        """A sentence that was split into cells."""
        cells = self._numeric_cells(row)
        return len(cells) > 2 and 3 * sum(map(is_value, cells)) < len(cells)

    def _numeric_cells(self, row: Row) -> list[str]:
        return [cell for i in self.numeric if (cell := _present(row[i]))]


def _is_numbering(cells: Sequence[str], least: int) -> bool:
    """Whether these are names like 0, 1, 2 or 2019, 2020, 2021."""
    if len(cells) < least or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    steps = {int(right) - int(left) for left, right in pairwise(cells)}
    return steps == {1} or (len(cells) > 3 and len(steps) == 1 and min(steps) > 0)


def _present(cell: str | None) -> str | None:
    return None if cell is None or cell.lower() in MISSING else cell
