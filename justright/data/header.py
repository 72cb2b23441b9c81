"""Tell the header from the titles above it, the units below it and the data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

import polars as pl

from justright.data.grid import Row
from justright.data.likeness import Likeness, filled, is_rule, is_value
from justright.data.text import COMMENT

DEEPEST_HEADER = 100
_UNIT = re.compile(r"[\[(].*[\])]|[%°$€£].?|-")


@dataclass(frozen=True)
class Header:
    row: int | None  # None when the table starts with data
    rows: range  # with the group names above and the units below; the data starts after it


def find_header(rows: Sequence[Row], numbers: Sequence[int], body: Likeness) -> Header:
    """Among the first rows of a grid, none of them blank. `numbers` are their lines."""
    top = rows[:DEEPEST_HEADER]
    usual = median_low(map(filled, rows[len(rows) // 2 :]))
    first_data = next(
        (i for i, row in enumerate(top) if filled(row) >= usual and body.has_rows_like(row)),
        len(top),
    )
    above = [
        i
        for i, row in enumerate(top[:first_data])
        if 2 * filled(row) > usual
        or filled(row) == usual - 1
        or (filled(row) > 1 and body.has_categories_of(row) and body.has_rows_like(row))
    ]
    candidates = [
        i
        for i in above
        if not (body.has_rows_like(top[i]) or is_rule(top[i]))
        and (filled(top[i]) > 1 or usual == 1 or not top[i][0])
    ]
    if not candidates:
        start = next((i for i in above if body.has_rows_like(top[i])), first_data)
        return Header(None, range(start, start))
    # Of equals, the one that no blank line or note parts from the data, and then the first.
    header = max(
        candidates,
        key=lambda i: (_name_count(top[i], body), numbers[i] - candidates.index(i)),
    )
    return header_at(header, rows[: first_data + 1], numbers, body)


def header_at(header: int, rows: Sequence[Row], numbers: Sequence[int], body: Likeness) -> Header:
    """With the rows next to it that belong to it."""
    end = header + 1
    while end < min(len(rows) - 1, header + 4) and (is_rule(rows[end]) or body.is_units(rows[end])):
        end += 1
    has_groups = (
        header > 0
        and numbers[header - 1] == numbers[header] - 1
        and any(rows[header - 1][1:])
        and not is_rule(rows[header - 1])
    )
    return Header(header, range(header - has_groups, end))


def header_names(header: Header, rows: Sequence[Row]) -> Row:
    """A second row of the header fills the gaps of the first, and tells its twins apart."""
    assert header.row is not None
    names = rows[header.row]
    if header.row + 1 in header.rows and not is_rule(below := rows[header.row + 1]):
        names = _with_parts(names, below)
    return _with_groups(rows[header.row - 1], names) if header.row - 1 in header.rows else names


def _with_groups(above: Row, names: Row) -> Row:
    times = Counter(names)
    return tuple(
        own if not name else f"{group} {name}" if group and times[name] > 1 else name
        for own, group, name in zip(above, _spread(above), names, strict=True)
    )


def _with_parts(names: Row, below: Row) -> Row:
    """A merged cell leaves its name above the first of its parts, and blanks above the others."""
    names_times, parts_times = Counter(names), Counter(below)
    merged = []
    for i, (name, group, part) in enumerate(zip(names, _spread(names), below, strict=True)):
        is_twin = bool(name) and names_times[name] > 1
        spans_next = i + 1 < len(names) and not names[i + 1] and below[i + 1]
        if not part or _UNIT.fullmatch(part) or (name and not is_twin and not spans_next):
            merged.append(name)
        else:
            merged.append(
                f"{group} {part}" if group and (is_twin or parts_times[part] > 1) else part
            )
    return tuple(merged)


def _spread(row: Row) -> list[str | None]:
    return pl.Series(row, dtype=pl.String).forward_fill().to_list()


def uncommented(row: Row, is_spaced: bool) -> Row:
    """The names in a comment, as NumPy writes its header. # and # of rooms are names."""
    if re.match(r"% |# of ", row[0] or "") and not is_spaced:
        return row
    if not (first := re.sub(COMMENT, "", row[0] or "").strip()) and is_spaced:
        return (*row[1:], None)
    return (first or row[0], *row[1:])


def _name_count(row: Row, body: Likeness) -> float:
    """Group names and units repeat or leave gaps, and a title may run past the last column."""
    names = {cell for cell in row[: body.width] if cell}
    weights = (0.5 if is_value(name) or _UNIT.fullmatch(name) else 1 for name in names)
    return sum(weights) - filled(row[body.width + 1 :])
