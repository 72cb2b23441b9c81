"""Find a column that gives the target away on its own."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from justright.data.info import Suspicion
from justright.data.splitting import Integers
from justright.data.targets import Target
from justright.data.text import is_text
from justright.data.wording import quoted

ROWS_TO_CHECK = 5000
FEWEST_ROWS = 20
MOST_NAMED = 5
# The share of chance disagreement below which a column is suspect: about 97% of two
# classes right, or a rank correlation of 0.99.
SUSPECT = {"classification": 0.12, "regression": 0.02}


def leak_suspicions(
    features: Mapping[str, pl.Series], target: Target, rows: Integers
) -> list[Suspicion]:
    """No test row may be among the rows, and no copy: it would be a neighbour in every column."""
    if len(rows) < FEWEST_ROWS:
        return []
    # Shuffled, or a table sorted by label would make the ties of any column agree.
    at = pl.Series(np.random.default_rng(0).choice(rows, min(len(rows), ROWS_TO_CHECK), False))
    y = _ranks(target.values.gather(at))
    leaks = [name for name, values in features.items() if _gives_away(values.gather(at), y, target)]
    return [_suspicion(name, target) for name in leaks[:MOST_NAMED]]


def _suspicion(name: str, target: Target) -> Suspicion:
    warning = (
        f"Column {quoted(name)} alone nearly gives the target {quoted(target.name)} away. "
        "If it is not known at the time of a prediction, ignore it: the scores will be too good."
    )
    return Suspicion(kind="leak", column=name, warning=warning, remedy={"kinds": {name: "ignored"}})


def _ranks(values: pl.Series) -> Integers:
    return values.rank("min").fill_null(0).to_numpy().astype(np.int64)


def _gives_away(values: pl.Series, y: Integers, target: Target) -> bool:
    """Whether rows that are neighbours in the column have nearly the same y."""
    x = values.to_numpy() if values.dtype.is_float() and not values.has_nulls() else _ranks(values)
    order = np.argsort(x, kind="stable")
    steps = np.diff(y[order])
    tied = x[order[1:]] == x[order[:-1]]
    has_few_values = tied.mean() > 0.5
    if has_few_values:
        # Between two common values anything may change. Rare numbers still speak for themselves.
        alone = ~(np.append(tied, False) | np.append(False, tied))
        steps = steps[tied | (alone[:-1] & alone[1:] & (not is_text(values)))]
    if target.task == "regression":
        return bool(np.mean(steps**2) < SUSPECT[target.task] * 2 * y.var())
    shares = np.unique(y, return_counts=True)[1] / len(y)
    by_chance = len(steps) * (1 - np.sum(shares**2))
    borders = 0 if has_few_values else len(shares) - 1
    changes = np.count_nonzero(steps) - borders
    return bool(by_chance >= FEWEST_ROWS / 2 and changes < SUSPECT[target.task] * by_chance)
