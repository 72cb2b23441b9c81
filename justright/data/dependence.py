"""Find signs that rows are not independent, so that a random split would flatter the scores."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from justright.data.columns import TypedColumn
from justright.data.info import Suspicion
from justright.data.numbers import are_whole
from justright.data.reading import Table
from justright.data.screening import ID_NAME
from justright.data.splitting import Integers
from justright.data.wording import quoted

FEWEST_GROUPS = 10
FEWEST_CODES = 30
FEWEST_TIMES = 5
ROWS_TO_CHECK = 500
MOST_NAMED = 3
_OWNER_NAME = re.compile(
    r"(?i)^(patient|subject|participant|person|customer|client|user|account|household|family"
    r"|speaker|writer|author|student|animal|device|session|group)[\W_]*(no|nr|num|number|code|#)?$"
)
_TIME_NAME = re.compile(r"(?i)(^|[\W_])(year|time|timestamp|date|datetime)($|[\W_])")
_CODE = r"^(\pL{1,8}[-_ ]?\d+|[0-9a-f-]{16,})$"


def dependence_suspicions(
    table: Table, targets: Collection[str], rows: Integers
) -> list[Suspicion]:
    """`rows` are in the file's order, with no test row and no copy among them."""
    columns = {name: column for name, column in table.columns.items() if name not in targets}
    spaced = pl.Series(rows[:: len(rows) // ROWS_TO_CHECK + 1], dtype=pl.UInt32)
    found = list(_repeated_identifiers(columns, rows, spaced))[:MOST_NAMED]
    timed = (name for name, column in columns.items() if _is_in_order(name, column, spaced))
    if name := next(timed, None):
        warning = (
            f"The rows are in the order of {quoted(name)}. A random split tests on times that "
            "training has seen, which flatters a model of the future. To test on the newest rows, "
            "give it as time_column."
        )
        remedy = {"time_column": name}
        found.append(Suspicion(kind="time", column=name, warning=warning, remedy=remedy))
    return found


def _repeated_identifiers(
    columns: dict[str, TypedColumn], rows: Integers, spaced: pl.Series
) -> Iterator[Suspicion]:
    for name, column in columns.items():
        is_named_so = ID_NAME.search(name) or _OWNER_NAME.search(name)
        if not _may_identify(column, spaced, bool(is_named_so)):
            continue
        values = column.values.gather(rows).drop_nulls()
        groups = values.n_unique()
        if (FEWEST_GROUPS if is_named_so else FEWEST_CODES) <= groups <= 0.8 * len(values):
            warning = (
                f"Column {quoted(name)} looks like an identifier that repeats, with about "
                f"{len(values) / groups:.3g} rows for each value. If new rows will have new "
                "values there, a random split flatters the scores: give it as group_column."
            )
            yield Suspicion(
                kind="group", column=name, warning=warning, remedy={"group_column": name}
            )


def _may_identify(column: TypedColumn, spaced: pl.Series, is_named_so: bool) -> bool:
    if column.kind == "category":
        return is_named_so or column.values.gather(spaced).cast(pl.String).str.contains(_CODE).all()
    return column.kind == "number" and is_named_so and are_whole(column.values.gather(spaced))


def _is_in_order(name: str, column: TypedColumn, spaced: pl.Series) -> bool:
    if not (column.kind == "date" or (column.kind == "number" and _TIME_NAME.search(name))):
        return False
    times = column.values.gather(spaced).drop_nulls()
    if times.n_unique() < FEWEST_TIMES:
        return False
    # Hours of the day mostly rise too, but they fall back as far as they rose.
    steps = np.diff(times.rank("dense").to_numpy().astype(np.int64))
    return bool(abs(steps.sum()) > 0.8 * np.abs(steps).sum())
