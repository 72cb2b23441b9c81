"""Find the rows that are copies of each other. Labels play no part."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from justright.data.numbers import are_whole
from justright.data.splitting import Integers

MANY_VALUES = 20
FEWEST_DIFFERENT_ROWS = 10
# The square root of a count varies by a half, so this is 2.4 standard deviations.
_ROOT_SLACK = 1.2


def copy_groups(features: Sequence[pl.Series]) -> Integers:
    """For each row, the index of the first row with the same features."""
    frame = pl.DataFrame({str(i): values for i, values in enumerate(features)})
    hashes = frame.hash_rows()
    levels = _levels_if_few(features)
    if levels and not _were_copied(hashes.unique_counts().to_numpy(), levels):
        return np.arange(frame.height, dtype=np.int64)
    return hash_groups(hashes.to_numpy())


def hash_groups(hashes: NDArray[np.integer]) -> Integers:
    """For each row, the index of the first row with the same hash."""
    own = np.arange(len(hashes), dtype=np.int64)
    if pl.Series(hashes).n_unique() == len(hashes):
        return own
    _, first, inverse, counts = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    times = np.gcd.reduce(counts) if len(counts) >= FEWEST_DIFFERENT_ROWS else 1
    # A row that makes up much of the table is a common case, and would unbalance any split.
    is_common = counts > max(MANY_VALUES * times, len(hashes) / 20)
    return np.where(is_common[inverse], own, first[inverse])


def _levels_if_few(features: Sequence[pl.Series]) -> list[int] | None:
    """Each column's number of values, if they allow so few rows that cases must coincide."""
    levels = []
    for values in features:
        levels.append(values.n_unique())
        is_measured = values.dtype.is_float() and levels[-1] > MANY_VALUES and not are_whole(values)
        if is_measured or math.prod(levels) > 4 * len(values):
            return None
    return levels


def _were_copied(counts: NDArray[np.integer], levels: list[int]) -> bool:
    """Whether independent cases would not give these counts of the different rows."""
    different, possible = len(counts), math.prod(levels)
    is_small_experiment = different == possible <= MANY_VALUES
    if different < FEWEST_DIFFERENT_ROWS or is_small_experiment:
        return False
    # Where most possible rows never come, a real table has many that come once.
    is_sparse = max(50, 2 * max(levels)) < different < possible / 2
    lacks_singles = is_sparse and np.count_nonzero(counts == 1) < different / 20
    return bool(np.gcd.reduce(counts) > 1 or lacks_singles or _has_a_spike(counts))


def _has_a_spike(counts: NDArray[np.integer]) -> bool:
    """Independent cases give f[c-1] f[c+1] >= f[c]² c / (c+1), where f[c] rows come c times."""
    roots = np.sqrt(np.bincount(counts, minlength=int(counts.max()) + 2))
    c = np.arange(2, len(roots) - 1)
    neighbours = (roots[c - 1] + _ROOT_SLACK) * (roots[c + 1] + _ROOT_SLACK)
    own = np.maximum(roots[c] - _ROOT_SLACK, 0) ** 2 * np.sqrt(c / (c + 1))
    return bool((neighbours < own).any())
