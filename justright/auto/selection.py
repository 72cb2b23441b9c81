"""Greedy ensemble selection (Caruana et al. 2004), on out-of-fold predictions."""

from collections.abc import Sequence

import numpy as np

from justright.analysis.ensembles import Floats, Predicted, logarithm

_PICKS = 16
_MOST_VALUES = 50_000


def evidence(predicted: Predicted) -> Floats:
    """What an average's loss depends on: the true class's probability, or the residuals."""
    if predicted.has_classes:
        values = predicted.values[predicted.y, np.arange(len(predicted.y))]
    else:
        values = (predicted.values - predicted.y.T).ravel()
    thinned: Floats = values[:: len(values) // _MOST_VALUES + 1]
    return thinned


def select(candidates: Sequence[Floats], has_classes: bool, most: int = _PICKS) -> list[float]:
    """Each candidate's weight, from its `evidence`. At most `most` of them get any.

    Each pick adds the candidate, new or not, that lowers the average's loss most. All picks are
    made even when the loss has stopped falling: stopping at its lowest would fit the noise.
    """
    table = np.stack(candidates)
    total, counts = np.zeros_like(table[0]), np.zeros(len(table))
    for picks in range(1, _PICKS + 1):
        averages = (total + table) / picks
        losses = (-logarithm(averages) if has_classes else np.square(averages)).mean(axis=1)
        if np.count_nonzero(counts) == most:
            losses[counts == 0] = np.inf
        best = int(losses.argmin())
        total += table[best]
        counts[best] += 1
    return [float(count) for count in counts / _PICKS]
