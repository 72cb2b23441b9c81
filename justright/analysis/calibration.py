"""Fit a temperature or conformal intervals, and judge the fit on rows that it did not see."""

from collections.abc import Iterator, Mapping
from functools import cache
from math import ceil, exp, log
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from justright.analysis.ensembles import Floats, Predicted, logarithm, softmax
from justright.models import (
    COVERAGE,
    ConformalCalibration,
    Reliability,
    ReliabilityBin,
    TargetInterval,
    TemperatureCalibration,
)

Labels = NDArray[np.int64]

# The trainer's bounds. Its own fit needs torch, which the server never loads.
LOWEST, HIGHEST = 0.25, 100.0
BINS = 15
_FOLDS = 5
_ROWS_FOR_HALVES = 4000  # from here on, half of the rows settle one number well enough


def fit_temperature(logits: Floats, y: Labels) -> float:
    """The T that minimizes the log loss of logits (classes, rows), with a little doubt added.

    By Laplace's rule, each label is wrong with a chance of 1/(rows + 2), and then the strongest
    rival is right. Otherwise a few rows that are all classified rightly would drive T to its floor.
    """
    rows = np.arange(len(y))
    margins = logits - logits[y, rows]
    rivals = margins.copy()
    rivals[y, rows] = -np.inf
    doubt = float(rivals.max(axis=0).mean()) / (len(y) + 2)

    @cache
    def slope(log_t: float) -> float:
        """Of the loss against 1/T, in which it is convex."""
        expected = (softmax(margins * exp(-log_t)) * margins).sum(axis=0)
        return float(expected.mean(dtype=np.float64)) - doubt

    if slope(0.0) == 0:
        return 1.0
    bound = HIGHEST if slope(0.0) > 0 else LOWEST
    if slope(0.0) * slope(log(bound)) >= 0:
        return bound
    return exp(brentq(slope, 0.0, log(bound), xtol=1e-4))


def reliability(probabilities: Floats, y: Labels) -> Reliability:
    """Of probabilities (classes, rows)."""
    true = probabilities[y, np.arange(len(y))].astype(np.float64)
    top, right = probabilities.max(axis=0).astype(np.float64), probabilities.argmax(axis=0) == y
    place = np.minimum((top * BINS).astype(np.int64), BINS - 1)
    counts, tops, rights = (np.bincount(place, each, BINS) for each in (None, top, right))
    return Reliability(
        loss=-logarithm(true).mean(),
        brier=(np.square(probabilities, dtype=np.float64).sum(axis=0) - 2 * true + 1).mean(),
        ece=np.abs(tops - rights).sum() / len(y),
        overconfidence_gap=top.mean() - right.mean(),
        bins=[
            ReliabilityBin(
                low=i / BINS,
                high=(i + 1) / BINS,
                rows=int(counts[i]),
                confidence=tops[i] / counts[i],
                share_right=rights[i] / counts[i],
            )
            for i in np.flatnonzero(counts)
        ],
    )


def calibrate_classes(held_out: Predicted) -> TemperatureCalibration:
    logits, y = logarithm(held_out.values), held_out.y
    temperatures = np.ones(len(y), logits.dtype)
    for fold in _folds(len(y)):
        temperatures[fold] = fit_temperature(logits.compress(~fold, axis=1), y[~fold])
    return TemperatureCalibration(
        rows=len(y),
        temperature=fit_temperature(logits, y),
        before=reliability(held_out.values, y),
        after=reliability(softmax(logits / temperatures), y),
    )


def conformal_half_width(misses: Floats) -> float:
    """The ⌈0.9·(n + 1)⌉-th smallest of n absolute residuals, or the largest if n is below 9."""
    rank = min(ceil(COVERAGE * (len(misses) + 1)), len(misses))
    return float(np.partition(misses, rank - 1)[rank - 1])


def calibrate_values(held_out: Predicted, spreads: Mapping[str, float]) -> ConformalCalibration:
    """`spreads` turns each target's standardized residuals into its own units."""
    rows, targets = len(held_out.y), []
    all_misses = np.abs(held_out.values - held_out.y.T)
    for (name, spread), misses in zip(spreads.items(), all_misses, strict=True):
        inside = [misses[fold] <= conformal_half_width(misses[~fold]) for fold in _folds(rows)]
        coverage = np.concatenate(inside).mean() if inside else None
        half_width = conformal_half_width(misses) * spread
        targets.append(TargetInterval(target=name, half_width=half_width, coverage=coverage))
    return ConformalCalibration(rows=rows, targets=targets)


def _folds(rows: int) -> Iterator[NDArray[Any]]:
    """Masks that take each row once. A single row leaves nothing to fit on, and has none."""
    count = min(rows, _FOLDS if rows < _ROWS_FOR_HALVES else 2)
    fold = np.random.default_rng(0).permutation(rows) % count
    return (fold == each for each in range(count) if count > 1)
