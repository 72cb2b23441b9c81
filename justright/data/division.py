"""Divide a table's rows as its user asks: by a split column, by group or by time."""

import numpy as np
import polars as pl

from justright.data.info import SplitBy
from justright.data.reading import Table
from justright.data.splitting import (
    DROPPED,
    ONE_IN,
    TEST,
    TRAIN,
    VALIDATION,
    Division,
    Integers,
    given_split,
)
from justright.data.text import tidied
from justright.data.wording import counted, quoted
from justright.errors import InvalidInput


def divide(table: Table, by: SplitBy, column: str | None, copies: Integers) -> Division:
    """`copies` has, for each row, the first row with the same features."""
    if column is None:
        return Division("random", copies)
    if table.columns[column].kind == "ignored":
        raise InvalidInput(
            f"The split column {quoted(column)} of {table.name} holds lists or bytes. "
            "Split by a column with one value in each row."
        )
    if by == "group":
        return _by_group(table, column, copies)
    if by == "time":
        return _by_time(table, column, copies)
    return Division(by, copies, given_split(table.cells[column], column, table.name))


def _by_group(table: Table, column: str, copies: Integers) -> Division:
    groups = _first_rows(table, column)
    if (count := _count(groups)) < ONE_IN:
        raise InvalidInput(
            f"The group column {quoted(column)} of {table.name} has only "
            f"{counted(count, 'group')}, and a split needs at least {ONE_IN}. "
            "Choose another column, or place the groups yourself with split_column."
        )
    units = _joined(groups, copies)
    if _count(units) >= max(ONE_IN, count / 2):
        return Division("group", units)
    warning = (
        f"Equal rows come in so many groups of {quoted(column)} that they are taken for "
        "coincidences, and may be in different splits."
    )
    return Division("group", groups, warnings=[warning])


def _first_rows(table: Table, column: str) -> Integers:
    """For each row, the first of its group. A row without a group is alone."""
    keys = table.columns[column].values
    # Floats would merge long identifiers, and lose the ones with a letter.
    if keys.dtype.is_float() and (keys.has_nulls() or (keys.abs() >= 2**53).any()):
        keys = tidied(table.cells[column])
    row = pl.col("row").cast(pl.Int64)
    first = pl.when(pl.col("key").is_null()).then(row).otherwise(row.min().over("key"))
    return keys.to_frame("key").with_row_index("row").select(first).to_series().to_numpy()


def _count(first_rows: Integers) -> int:
    return int(np.count_nonzero(first_rows == np.arange(len(first_rows))))


def _joined(groups: Integers, copies: Integers) -> Integers:
    """Groups that hold copies of one row become one."""
    if (groups[copies] == groups).all():
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = len(groups)
    links = coo_array((np.ones(rows, np.bool_), (groups, groups[copies])), shape=(rows, rows))
    parts = connected_components(links, directed=False)[1][groups]
    _, first, inverse = np.unique(parts, return_index=True, return_inverse=True)
    return first[inverse]


def _by_time(table: Table, column: str, copies: Integers) -> Division:
    subject = f"The time column {quoted(column)} of {table.name}"
    typed = table.columns[column]
    if typed.kind == "category":
        raise InvalidInput(
            f"{subject} holds text that has no order. Choose a column of dates or numbers."
        )
    known = typed.values.is_not_null().to_numpy()
    times = typed.values.drop_nulls().to_physical().to_numpy()
    moments, counts = np.unique(times, return_counts=True)
    if len(moments) < 3:
        raise InvalidInput(
            f"{subject} has only {counted(len(moments), 'different time')}, and train, "
            "validation and test need one each. Choose another column."
        )
    before, kept = np.cumsum(counts) - counts, 1 - 1 / ONE_IN
    first_test = 2 + np.abs(before[2:] - kept * len(times)).argmin()
    first_validation = 1 + np.abs(before[1:first_test] - kept * before[first_test]).argmin()
    split = np.full(table.rows, DROPPED, dtype=np.int64)
    split[known] = np.select(
        [times >= moments[first_test], times >= moments[first_validation]],
        [TEST, VALIDATION],
        TRAIN,
    )
    untimed = table.rows - len(times)
    dropped = f"Dropped {counted(untimed, 'row')} with no time in {quoted(column)}."
    return Division("time", copies, split, [dropped] if untimed else [])
