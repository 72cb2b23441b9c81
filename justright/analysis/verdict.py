"""Paired intervals for how far each setting's mean loss lies from the baseline's.

The difference on seed s and row i is taken as μ + seed effect + row effect + noise. Seeds and rows
are both samples, so the variance of its mean has a part from each. docs/studies.md has the method
and its error rates.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, stdtrit

Losses = NDArray[np.floating[Any]]  # (seeds, rows). NaN where a run gave no outputs

CONFIDENCE = 0.9
# However many settings there are, their seed noise is never quite the same.
_MOST_BORROWED_DEGREES = 24


@dataclass(frozen=True)
class Paired:
    """A setting's losses minus the baseline's. Each variance is that of the overall mean."""

    baseline: float  # its mean loss on the same seeds and rows
    difference: float
    by_seed: NDArray[np.float64]  # NaN for a seed that one of the two lacks
    rows: int
    row_variance: float
    noise_variance: float  # the rows' variance and the seeds' both contain it
    fold_variance: float


class Interval(NamedTuple):
    low: float
    high: float


def pair(losses: Losses, baseline: Losses, folds: NDArray[np.int64] | None = None) -> Paired | None:
    """None if the two have too little in common. `folds` gives each row's fold."""
    differences = losses.astype(np.float64) - baseline
    rows = ~np.isnan(differences).all(0)
    seeds = ~np.isnan(differences[:, rows]).any(1)
    shared = np.ix_(seeds, rows)
    differences = differences[shared]
    seed_count, row_count = differences.shape
    if seed_count == 0 or row_count < 2:
        return None

    mean, of_seeds, of_rows = differences.mean(), differences.mean(1), differences.mean(0)
    noise = differences - of_seeds[:, None] - of_rows + mean
    noise_degrees = max(1, (seed_count - 1) * (row_count - 1))
    by_seed = np.full(len(losses), np.nan)
    by_seed[seeds] = of_seeds
    fold_of_row = np.zeros(row_count) if folds is None else folds[rows]
    of_folds = np.array([of_rows[fold_of_row == fold].mean() for fold in np.unique(fold_of_row)])
    return Paired(
        baseline=float(baseline[shared].mean(dtype=np.float64)),
        difference=float(mean),
        by_seed=by_seed,
        rows=row_count,
        row_variance=_variance_of_mean(of_rows),
        noise_variance=float(np.square(noise).sum()) / noise_degrees / differences.size,
        fold_variance=_variance_of_mean(of_folds),
    )


def intervals(pairs: Sequence[Paired]) -> list[Interval]:
    """Intervals that all hold at once, so that picking the best of them costs nothing more."""
    if not pairs:
        return []
    typical, borrowed = _typical_seed_variance(pairs)
    level = 1 - (1 - CONFIDENCE) / 2 / len(pairs)
    found = []
    for paired in pairs:
        variance, degrees = _variance(paired, typical, borrowed)
        reach = float(stdtrit(degrees, level) * np.sqrt(variance))
        found.append(Interval(paired.difference - reach, paired.difference + reach))
    return found


def _variance_of_mean(values: NDArray[np.float64]) -> float:
    return float(values.var(ddof=1)) / len(values) if len(values) > 1 else 0.0


def _typical_seed_variance(pairs: Sequence[Paired]) -> tuple[float, int]:
    """The variance over seeds of a difference of two settings, and the degrees it is worth.

    Four seeds say little about it, but every pair of settings says something. The median keeps
    one erratic setting from widening every interval.
    """
    complete = [paired.by_seed for paired in pairs if not np.isnan(paired.by_seed).any()]
    seeds = len(pairs[0].by_seed)
    if seeds < 2 or len(complete) < 2:
        return 0.0, 0
    means = np.array([np.zeros(seeds), *complete])
    first, second = np.triu_indices(len(means), 1)
    median = np.median((means[first] - means[second]).var(axis=1, ddof=1))
    typical = float(median * (seeds - 1) / chdtri(seeds - 1, 0.5))
    return typical, min((len(complete) - 1) * (seeds - 1), _MOST_BORROWED_DEGREES)


def _variance(paired: Paired, typical: float, borrowed: int) -> tuple[float, float]:
    """The variance of the mean difference, and its degrees of freedom by Satterthwaite's rule."""
    of_seeds = paired.by_seed[~np.isnan(paired.by_seed)]
    own = len(of_seeds) - 1
    if own + borrowed == 0:
        # One seed cannot show what another would change. It is taken to be as much as rows do.
        return max(2 * paired.row_variance, paired.fold_variance), paired.rows - 1
    degrees = own + borrowed
    seeds = (own * _variance_of_mean(of_seeds) + borrowed * typical / len(of_seeds)) / degrees
    variance = paired.row_variance + max(seeds - paired.noise_variance, 0)
    doubt = seeds**2 / degrees + paired.row_variance**2 / (paired.rows - 1)
    degrees_of_sum = variance**2 / doubt if doubt else 1
    return max(variance, paired.fold_variance), max(degrees_of_sum, min(degrees, paired.rows - 1))
