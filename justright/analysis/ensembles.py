"""Average the held-out predictions of members that may have held out different rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from justright.analysis.held_out import HeldOut

Floats = NDArray[np.floating[Any]]

LEAST_PROBABILITY = 1e-35  # still a normal float32, so that every logarithm is finite


@dataclass(frozen=True)
class Predicted:
    """What a member or an ensemble says about rows that it did not train on."""

    rows: NDArray[np.int64]  # (n,) ascending, as in HeldOut
    values: Floats  # (outputs, n): probabilities or standardized values; rows last is quicker
    y: NDArray[Any]  # classes: (n,); regression: (n, targets), standardized

    @classmethod
    def of(cls, held_out: HeldOut) -> Self:
        outputs = np.ascontiguousarray(held_out.outputs.T)
        return cls(held_out.rows, softmax(outputs) if held_out.y.ndim == 1 else outputs, held_out.y)

    @property
    def has_classes(self) -> bool:
        return self.y.ndim == 1

    def row_losses(self) -> Floats:
        """Each row's log loss, or its squared error averaged over the targets."""
        losses: Floats
        if self.has_classes:
            losses = -logarithm(self.values[self.y, np.arange(len(self.y))].astype(np.float64))
        else:
            losses = np.square(self.values - self.y.T, dtype=np.float64).mean(axis=0)
        return losses


def softmax(logits: Floats) -> Floats:
    """Over the first axis."""
    shares: Floats = logits - logits.max(axis=0)
    # Denormal numbers would slow everything that follows.
    np.exp(np.maximum(shares, np.log(LEAST_PROBABILITY), out=shares), out=shares)
    shares /= shares.sum(axis=0)
    return shares


def logarithm(probabilities: Floats) -> Floats:
    logs: Floats = np.log(np.maximum(probabilities, LEAST_PROBABILITY))
    return logs


def combine(members: Sequence[Predicted], weights: Sequence[float]) -> Predicted:
    """Each row's weighted mean over the members that held it out. Other rows are left out.

    Weights need not sum to 1, and a member of weight 0 has no part.
    """
    # Members of one fold are added up first, because scattering costs more than adding.
    folds: dict[bytes, tuple[Predicted, Floats, float]] = {}
    for member, weight in zip(members, map(float, weights), strict=True):
        if weight > 0:
            key, weighted = member.rows.tobytes(), member.values * weight
            if key in folds:
                weighted += folds[key][1]
                weight += folds[key][2]
            folds[key] = member, weighted, weight

    first = members[0]
    size = max(int(member.rows[-1]) for member in members) + 1
    sums = np.zeros((len(first.values), size), first.values.dtype)
    totals = np.zeros(size, first.values.dtype)
    y = np.zeros((size, *first.y.shape[1:]), first.y.dtype)
    for member, weighted, weight in folds.values():
        sums[:, member.rows] += weighted
        totals[member.rows] += weight
        y[member.rows] = member.y
    rows = np.flatnonzero(totals)
    return Predicted(rows, sums.take(rows, axis=1) / totals[rows], y[rows])


@dataclass(frozen=True)
class Comparison:
    """Means of `Predicted.row_losses`."""

    ensemble: float
    members_mean: float  # on the ensemble's rows, so by Jensen's inequality it is no lower
    members: list[float]  # each on its own rows
    ensemble_on_their_rows: list[float]

    @property
    def best(self) -> int:
        """Judged against the ensemble on the same rows, or the easiest fold would win."""
        return int(np.argmin(np.subtract(self.members, self.ensemble_on_their_rows)))


def compare(
    ensemble: Predicted, members: Sequence[Predicted], weights: Sequence[float]
) -> Comparison:
    by_row = np.zeros(ensemble.rows[-1] + 1)
    by_row[ensemble.rows] = losses = ensemble.row_losses()
    scored = [Predicted(each.rows, each.row_losses()[None], each.y) for each in members]
    return Comparison(
        ensemble=float(losses.mean()),
        members_mean=float(combine(scored, weights).values.mean()),
        members=[float(each.values.mean()) for each in scored],
        ensemble_on_their_rows=[float(by_row[each.rows].mean()) for each in members],
    )
