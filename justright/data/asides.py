"""Find the rows below a header that are no data: notes, repeated headers, totals, other tables."""

import math
import re
from collections.abc import Iterator

import polars as pl

from justright.data.grid import ROW, Row
from justright.data.likeness import Likeness, filled, is_rule, is_value
from justright.data.numbers import finite, parse_numbers
from justright.data.text import COMMENT, GAP_WORDS, MISSING
from justright.spec.reading import DecimalMark

LONGEST_FOOTER = 200
MOST_GAPS = 20
_TOTAL = re.compile(
    r"(?i)\W*((grand |sub-?|overall )?totals?|summe|(ins)?gesamt|totaal|totale|totaux|suma"
    r"|合计|合計|总计|итого)\W*$"
)
# These may also be a rating or a film.
_SUMMARY = re.compile(r"(?i)\W*(sum|average|avg|mean)\W*$|(grand |sub-?)?totals?\b\W")
# Max may be a person, so these count only beside another sign.
_STATISTIC = re.compile(
    r"(?i)\W*(median|min(imum)?|max(imum)?|count|std|st\.? ?dev|sd|all|overall)\W*$|(average|mean) "
)
_REMARK = re.compile(
    r"(?i)\W*(data )?(sources?|(foot)?notes?|quelle|fuente|fonte|bron|copyright"
    r"|generated|exported|printed|downloaded|(last )?updated)\b\W|©|\(\d+ rows"
)


class Asides:
    """`body` has no blank row. Its first rows showed what the data is `like`."""

    def __init__(self, body: pl.DataFrame, like: Likeness, decimal: DecimalMark = ".") -> None:
        self._cells, self._numbers = body.drop(ROW), body.get_column(ROW)
        self._like, self._decimal = like, decimal
        used = [column for column in self._cells if column.count()]
        self._first, self._others = used[0], used[1:]

    def repeats(self, header: Row) -> list[int]:
        named = [(self._cells.to_series(i), name) for i, name in enumerate(header) if name][:8]
        if not named or any(column.dtype.is_float() for column, _ in named):
            return []
        rows = (named[0][0].cast(pl.String).str.len_chars() == len(named[0][1])).arg_true()
        for column, name in named:
            rows = rows.filter(
                column.gather(rows).cast(pl.String).str.to_lowercase() == name.lower()
            )
        return self._numbers.gather(rows).to_list()

    def notes(self, doubtful_too: bool) -> list[int]:
        """Comments, subtotals, and a lone text that is not one of the first column's values."""
        if self._first.dtype.is_float() or not self._others:
            return []
        first, is_lone = self._first.cast(pl.String), self._is_lone()
        is_numeric = int(first.name) in self._like.numeric
        is_note = first.str.contains(COMMENT)
        # "% of total" may be the name of a row, if numbers follow.
        if is_note.any() and self._like.numeric and not is_numeric:
            last = self._cells.to_series(self._like.numeric[-1])
            is_note &= parse_numbers(last, self._decimal).is_null()
        # So may "# trending", if a label follows.
        if is_note.any() and not (labels := self._others[-1]).dtype.is_float():
            labels = labels.cast(pl.String)
            is_note &= ~labels.is_in(labels.filter(~is_note).implode()).fill_null(False)
        if (is_subtotal := first.str.contains(r"(?i)^sub-?total\b")).any():
            # A subtotal gastrectomy is a category.
            is_bare = first.str.contains(r"(?i)total\W*$")
            is_note |= is_subtotal & (is_bare | (first.is_unique() & doubtful_too))
        if 2 * is_note.sum() > len(first):
            is_note = is_note & is_lone
        # With two columns, a lone cell is more likely a row that lacks its label.
        if is_lone.any() and (is_numeric or (doubtful_too and len(self._others) > 1)):
            is_word = first.str.contains(r"[\p{L}`#]|[-=_]{3}")
            is_word &= ~first.str.to_lowercase().is_in([*MISSING, *GAP_WORDS])
            is_word &= ~first.str.contains(r"^[\W\d]*\d") | (not is_numeric)
            is_note |= is_lone & is_word & ~first.is_in(first.filter(~is_lone).implode())
        return self._numbers.filter(is_note).to_list()

    def footer(self, doubtful_too: bool) -> list[int]:
        """The totals and remarks at the end, and whatever short rows a remark or a gap sets off."""
        found: list[int] = []
        short: list[int] = []
        end = self._cells.height
        for position in range(end - 1, max(end - LONGEST_FOOTER, 0), -1):
            row, number = self._row(position), self._numbers[position]
            if is_rule(row) or self._is_summary(row, position, doubtful_too):
                found += [*short, number]
                short.clear()
            elif self._is_wordy(row):
                short.append(number)
                is_apart = number - self._numbers[position - 1] > 1
                first = _first_cell(row)[1]
                is_prose = filled(row) == 1 or first.count(" ") > 2 or self._like.is_prose(row)
                if is_apart or _REMARK.match(first) or (doubtful_too and is_prose):
                    found += short
                    short.clear()
            else:
                break
        return found

    def other_table(self, names: Row) -> int | None:
        """The row that starts a table with other columns, after a blank row."""
        known = [name.lower() for name in names if name]
        for position in self._after_gaps():
            row, below = self._row(position), self._row(position + 1)
            cells = [cell.lower() for cell in row if cell]
            is_reordered = cells != known and sorted(cells) == sorted(known)
            is_new = is_reordered or 2 * len(set(cells).intersection(known)) <= len(cells)
            is_header = self._like.is_units(row) and filled(row) >= max(filled(below) - 1, 2)
            if is_header and is_new and any(is_value(cell) for cell in below if cell):
                return int(self._numbers[position])
        return None

    def _after_gaps(self) -> Iterator[int]:
        """Each with the row after it, since a title may come first."""
        for gap in (self._numbers.diff() > 1).arg_true().head(MOST_GAPS):
            yield from range(gap, min(gap + 2, self._cells.height - 1))

    def _row(self, position: int) -> Row:
        return tuple(None if cell is None else str(cell) for cell in self._cells.row(position))

    def _is_lone(self) -> pl.Series:
        is_lone = self._first.is_not_null()
        for column in self._others:
            if not (is_lone := is_lone & column.is_null()).any():
                break
        return is_lone

    def _is_wordy(self, row: Row) -> bool:
        """Words that are new to the table, and none of its numbers but for a footnote's own."""
        start, first = _first_cell(row)
        if not self._others or self._recurs(start, first) or self._like.has_categories_of(row):
            return False
        if self._like.is_prose(row):
            return True
        if _REMARK.match(first):
            return filled(row) == 1 or not self._like.has_rows_like(row)
        later = [cell for i in self._like.numeric if i > start and (cell := row[i])]
        words = [cell for cell in row if cell and re.search(r"[^\W\d]|`", cell)]
        words = [word for word in words if word.lower() not in MISSING]
        return bool(words) and not any(map(is_value, later)) and filled(row) < self._like.width

    def _is_summary(self, row: Row, position: int, doubtful_too: bool) -> bool:
        index, label = _first_cell(row)
        is_odd = None in row[: self._like.width] or (
            index in self._like.numeric and not is_value(label)
        )
        is_labelled = _is_label(label) and not self._recurs(index, label)
        if is_labelled and _TOTAL.match(label) and (is_odd or doubtful_too):
            return True
        if self._like.has_categories_of(row) or not (is_labelled or is_odd or doubtful_too):
            return False
        if is_labelled:
            near = (self._row(i) for i in (position - 1, position + 1) if i < self._cells.height)
            is_plain = _SUMMARY.match(label) or any(_is_label(_first_cell(r)[1]) for r in near)
            if (is_odd or is_plain) if doubtful_too else (is_odd and is_plain):
                return True
        # One sum may be chance, in a row that shows no other sign.
        least = 1 if is_labelled or is_odd else 2
        return _sums(self._cells.head(position + 1), self._decimal) >= least

    def _recurs(self, index: int, cell: str) -> bool:
        column = self._cells.to_series(index)
        return not column.dtype.is_float() and (column.cast(pl.String) == cell).sum() > 1


def _is_label(cell: str) -> bool:
    return bool(_TOTAL.match(cell) or _SUMMARY.match(cell) or _STATISTIC.match(cell))


def _first_cell(row: Row) -> tuple[int, str]:
    return next((i, cell) for i, cell in enumerate(row) if cell)


def _sums(rows: pl.DataFrame, decimal: DecimalMark) -> int:
    """How many numbers the last row has, if each is the sum of those above it."""
    matches = 0
    for column in rows if rows.height > 5 else []:
        if not (total := finite(parse_numbers(column.tail(1), decimal)).item()):
            continue
        above = finite(parse_numbers(column.head(-1), decimal))
        if above.ne(0).sum() <= 2 or not math.isclose(above.sum(), total, rel_tol=1e-6):
            return 0
        matches += 1
    return matches
