"""A model's figures on labelled rows, with 95% intervals.

`units` has a number for each row, which copies and the rows of a group share.
"""

from collections.abc import Mapping, Sequence
from math import exp, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit

from justright.analysis.calibration import Labels, reliability
from justright.analysis.ensembles import Floats, Predicted
from justright.data.splitting import Integers
from justright.data.wording import counted
from justright.models import Confusion, Interval, Score, TargetScore

_TAIL = 0.025
MOST_RESIDUALS = 2000  # over all targets


def share_interval(hits: NDArray[np.bool_], units: Integers) -> Interval:
    """Clopper and Pearson's, on as many rows as these are worth if each unit's rows agree."""
    rows = len(units) ** 2 / np.square(np.bincount(units)).sum()
    count = hits.mean() * rows
    low = betaincinv(count, rows - count + 1, _TAIL) if count else 0
    high = betaincinv(count + 1, rows - count, 1 - _TAIL) if count < rows else 1
    return float(low), float(high)


def mean_interval(losses: Floats, units: Integers) -> Interval | None:
    """Student's, on the logarithm of the mean, because losses are positive and skewed."""
    if (count := _count(units)) < 2:
        return None
    mean = float(losses.mean())
    excess = np.bincount(units, (losses - mean) / (mean or 1))
    relative_error = sqrt(np.square(excess).sum() * count / (count - 1)) / len(losses)
    factor = exp(stdtrit(count - 1, 1 - _TAIL) * relative_error)
    return mean / factor, mean * factor


def _count(units: Integers) -> int:
    return int(np.count_nonzero(np.bincount(units)))


def _repeats_warnings(units: Integers) -> list[str]:
    if (count := _count(units)) > 0.9 * len(units):
        return []
    return [
        f"Copies and the rows of a group are not independent, so the intervals count these "
        f"{len(units):,} test rows as {count:,}."
    ]


def score_classes(
    probabilities: Floats, y: Labels, units: Integers, classes: Sequence[str]
) -> Score:
    """Of probabilities (rows, classes). A label of -1 is no class."""
    guesses, known = probabilities.argmax(axis=1), y >= 0
    wrong, unknown = guesses != y, int((~known).sum())
    counts = np.bincount(y[known] * len(classes) + guesses[known], minlength=len(classes) ** 2)
    score = Score(
        rows=len(y),
        loss=None,
        loss_interval=None,
        error=wrong.mean(),
        error_interval=share_interval(wrong, units),
        confusion=Confusion(
            classes=list(classes), counts=counts.reshape(len(classes), -1).tolist()
        ),
        unknown_labels=unknown,
        warnings=_repeats_warnings(units),
    )
    if known.any():
        scored = Predicted(np.flatnonzero(known), probabilities[known].T, y[known])
        score.reliability = reliability(scored.values, scored.y)
        score.loss, score.ece = score.reliability.loss, score.reliability.ece
        score.loss_interval = mean_interval(scored.row_losses(), units[known])
    if unknown:
        score.warnings.append(
            f"The label of {counted(unknown, 'test row')} is none of the model's classes. Such a "
            "row counts as wrong in the error. Its log loss would be infinite, so the loss, the "
            "calibration figures and the confusion matrix leave it out."
        )
    return score


def score_values(
    values: Floats,
    y: Floats,
    units: Integers,
    half_widths: Sequence[float],
    spreads: Mapping[str, float],
) -> Score:
    """Of values and targets (rows, targets), in the targets' units."""
    residuals, rows = y - values, len(y)
    # As on the curve: several targets share no unit, and are averaged in standard deviations.
    misses = np.abs(residuals) / (list(spreads.values()) if len(spreads) > 1 else 1)
    squares = np.square(misses).mean(axis=1)
    squares_interval = mean_interval(squares, units)
    shown = np.random.default_rng(0).permutation(rows)[: max(MOST_RESIDUALS // len(spreads), 50)]
    targets = []
    for name, half_width, value, residual in zip(
        spreads, half_widths, values.T, residuals.T, strict=True
    ):
        inside = np.abs(residual) <= half_width
        targets.append(
            TargetScore(
                target=name,
                rmse=sqrt(np.square(residual).mean()),
                mae=np.abs(residual).mean(),
                coverage=inside.mean(),
                coverage_interval=share_interval(inside, units),
                predicted=value[shown].tolist(),
                residuals=residual[shown].tolist(),
            )
        )
    return Score(
        rows=rows,
        loss=sqrt(squares.mean()),
        loss_interval=squares_interval and (sqrt(squares_interval[0]), sqrt(squares_interval[1])),
        error=misses.mean(),
        error_interval=mean_interval(misses.mean(axis=1), units),
        coverage=sum(target.coverage for target in targets) / len(targets),
        targets=targets,
        warnings=_repeats_warnings(units),
    )
