"""What the rows of a table are like, to judge whether another row belongs among them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from justright.data.grid import Row
from justright.data.text import GAP_WORDS, MISSING

ROWS_TO_STUDY = 300
FIRST_COLUMNS, LAST_COLUMNS = 80, 20
# Numbers, dates and times in any spelling. Names such as x1 or 2nd do not match.
_VALUE = re.compile(
    r"[\W_]*\d(?:[\d\W]|[eET](?=[-+\d])|Z$|[AaPp][Mm]$)*|\d\d?\W+[A-Za-z]{3,9}\W+\d{2,4}"
)
_COMPOUND = re.compile(r"\d ?[-–/] ?\d|\+$|^\[.*\]$")  # 1/22/20, 15-64, 65+ or [1000]
_NO_UNITS = (*GAP_WORDS, "none", "inf", "-inf")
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
        self._plain: set[int] = set()  # the numeric columns with no dates or ranges
        self.categories: dict[int, Counter[str]] = {}
        lower_rows = rows[max(len(rows) // 4, 1) :] or rows
        used = [i for i in range(len(rows[0])) if any(row[i] for row in lower_rows)]
        self.width = used[-1] + 1 if used else len(rows[0])
        for i in dict.fromkeys(used[:FIRST_COLUMNS] + used[-LAST_COLUMNS:]):
            cells = [cell for row in lower_rows if (cell := _present(row[i]))]
            if 2 * sum(map(is_value, cells)) > len(cells):
                self.numeric.append(i)
                if not any(map(_COMPOUND.search, cells)):
                    self._plain.add(i)
            elif cells and 2 * len(set(cells)) <= len(cells):
                self.categories[i] = Counter(cell for row in rows if (cell := row[i]))

    def has_rows_like(self, row: Row) -> bool:
        values, recurs = self._values(row), self._recurs(row)
        against = len(self._numeric_cells(row)) - len(values) + recurs.count(False)
        if _is_axis(values, is_doubted=against > 0) and not any(recurs):
            return sum(_is_axis(self._values(other), is_doubted=True) for other in self.copies) > 2
        return len(values) + sum(recurs) > against

    def has_categories_of(self, row: Row) -> bool:
        """Whether the row holds one of the table's categories, as no title, unit or total does."""
        return any(self._recurs(row))

    def is_units(self, row: Row) -> bool:
        """Words where the numbers should be."""
        words = [cell for cell in self._numeric_cells(row) if cell.lower() not in _NO_UNITS]
        # A dash is how a table says that a column has no unit.
        is_dashes = set(row) <= {"-", None} and any(row[i] for i in self.numeric)
        return (bool(words) or is_dashes) and not (self._values(row) or any(self._recurs(row)))

    def is_prose(self, row: Row) -> bool:
        """A sentence that was split into cells."""
        cells = self._numeric_cells(row)
        return len(cells) > 2 and 3 * sum(map(is_value, cells)) < len(cells)

    def _values(self, row: Row) -> list[str]:
        """The numbers and dates that are spelled like those of their columns."""
        cells = ((i, cell) for i in self.numeric if (cell := row[i]) and is_value(cell))
        return [cell for i, cell in cells if not (i in self._plain and _COMPOUND.search(cell))]

    def _recurs(self, row: Row) -> list[bool]:
        # A header may be repeated further down, so its own copies do not count.
        return [
            seen[cell] > self.copies[row] or seen[cell] > seen.total() / 5 > 1
            for i, seen in self.categories.items()
            if (cell := _present(row[i]))
        ]

    def _numeric_cells(self, row: Row) -> list[str]:
        return [cell for i in self.numeric if (cell := _present(row[i]))]


def _is_axis(cells: Sequence[str], is_doubted: bool) -> bool:
    """Whether these are names like 0, 1, 2, or years, or the wavelengths of a spectrum.

    Fewer will do in a row that `is_doubted` for its other cells.
    """
    if len(cells) < 2 or not all(re.fullmatch(r"\d{1,9}([.,]\d+)?", cell) for cell in cells):
        return False
    numbers = [float(cell.replace(",", ".")) for cell in cells]
    steps = {right - left for left, right in pairwise(numbers)}
    if min(steps) <= 0 <= max(steps):
        return False
    if all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells):
        return True
    if len(steps) == 1 and min(steps) > 0:
        return len(cells) >= (4 if steps != {1} else 2 if is_doubted else 3)
    return len(cells) >= (4 if is_doubted else 8)


def _present(cell: str | None) -> str | None:
    return None if cell is None or cell.lower() in MISSING else cell
