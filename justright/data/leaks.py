"""Find a column that gives the target away on its own."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from justright.data.splitting import Integers
from justright.data.targets import Target
from justright.data.wording import quoted

ROWS_TO_CHECK = 5000
FEWEST_ROWS = 20
MOST_NAMED = 5
# The share of chance disagreement below which a column is suspect.
SUSPECT = {"classification": 0.03, "regression": 0.005}


def leak_warnings(
    features: Mapping[str, pl.Series], target: Target, rows: Integers, groups: Integers
) -> list[str]:
    """Check these rows, which must not be test rows. `groups` says which rows are copies."""
    # Copies are neighbours in every column and share their label, so each group counts once.
    rows = rows[np.unique(groups[rows], return_index=True)[1]]
    if len(rows) < FEWEST_ROWS:
        return []
    # Shuffled, or a table sorted by label would make the ties of any column agree.
    rows = np.random.default_rng(0).permutation(rows)[:ROWS_TO_CHECK]
    y = _ranks(target.values.gather(rows))
    leaks = [
        name
        for name, values in features.items()
        if _gives_away(_ranks(values.gather(rows)), y, target)
    ]
    return [
        f"Column {quoted(name)} alone nearly gives the target {quoted(target.name)} away. "
        "If it is not known at the time of a prediction, remove it: the scores will be too good."
        for name in leaks[:MOST_NAMED]
    ]


def _ranks(values: pl.Series) -> Integers:
    return values.rank("min").fill_null(0).to_numpy().astype(np.int64)


def _gives_away(x: Integers, y: Integers, target: Target) -> bool:
    """Whether rows that are neighbours in x have nearly the same y."""
    order = np.argsort(x, kind="stable")
    steps = np.diff(y[order])
    tied = np.diff(x[order]) == 0
    has_few_values = tied.mean() > 0.5
    if has_few_values:
        steps = steps[tied]
    if target.task == "regression":
        return bool(np.mean(steps**2) < SUSPECT[target.task] * 2 * y.var())
    shares = np.unique(y, return_counts=True)[1] / len(y)
    by_chance = len(steps) * (1 - np.sum(shares**2))
    borders = 0 if has_few_values else len(shares) - 1
    changes = np.count_nonzero(steps) - borders
    return bool(by_chance >= FEWEST_ROWS / 2 and changes < SUSPECT[target.task] * by_chance)
