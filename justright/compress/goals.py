"""How a file's model scores on the validation rows, and whether that is good enough."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, sqrt
from typing import Self

import numpy as np

from justright.analysis.calibration import fit_temperature
from justright.analysis.ensembles import Floats, Predicted, logarithm, softmax

# In standard errors. The smallest of many noisy files is also a lucky one, so a whole standard
# error on these rows would be clearly more than noise on new ones.
_NOISE = 0.5
_CLEARLY = 2.5
# On few rows noise is wide enough to hide real harm, so it is capped at this share of the loss.
_MOST_ADDED_LOSS = 0.03
_HARMLESS_NATS = 0.002


@dataclass(frozen=True)
class Figure:
    value: float
    standard_error: float

    @classmethod
    def mean(cls, rows: Floats, scale: float = 1) -> Self:
        return cls(float(rows.mean()) * scale, float(rows.std()) / sqrt(len(rows)) * scale)


@dataclass(frozen=True, eq=False)
class Scores:
    error: Figure  # the share wrong, or MAE
    loss: Figure  # log loss at the best temperature, or RMSE
    has_classes: bool
    row_losses: Floats  # log losses, or squared errors in the target's units

    @classmethod
    def of(cls, predicted: Predicted, target_scale: float) -> Self:
        if predicted.has_classes:
            logits, y = logarithm(predicted.values), predicted.y
            cooled = Predicted(predicted.rows, softmax(logits / fit_temperature(logits, y)), y)
            wrong = (logits.argmax(axis=0) != y).astype(np.float64)
            losses = cooled.row_losses()
            return cls(Figure.mean(wrong), Figure.mean(losses), True, losses)
        misses = np.abs(predicted.values - predicted.y.T, dtype=np.float64).mean(axis=0)
        square = Figure.mean(losses := predicted.row_losses() * target_scale**2)
        root = sqrt(square.value)
        loss = Figure(root, square.standard_error / (2 * root) if root else 0)
        return cls(Figure.mean(misses, target_scale), loss, False, losses)

    @property
    def headline(self) -> Figure:
        """What an allowed loss applies to."""
        return self.error if self.has_classes else self.loss

    def added_to(self, other: "Scores") -> float:
        """The loss that this may add to the other's: the mean difference, plus its standard error.

        It is small for a close copy even on few rows, and large for a network that was lucky.
        """
        difference = Figure.mean(self.row_losses - other.row_losses)
        return difference.value + difference.standard_error


@dataclass(frozen=True)
class Allowance:
    """The worst scores that will do."""

    reference: Scores
    most: float  # of the headline figure
    most_added: float  # as in Scores.added_to

    @classmethod
    def beside(cls, reference: Scores, allowed_loss: float | None) -> Self:
        headline = reference.headline
        if allowed_loss is not None:
            added = allowed_loss * (1 if reference.has_classes else headline.value)
            return cls(reference, headline.value + added, inf)
        # The loss too: with a rare class, a network that ignores its inputs has the same error.
        loss = Figure.mean(reference.row_losses)
        added = min(loss.standard_error, _MOST_ADDED_LOSS * loss.value)
        least = _HARMLESS_NATS if reference.has_classes else 0
        return cls(reference, headline.value + _NOISE * headline.standard_error, max(added, least))

    def or_beside(self, reached: Sequence[Scores]) -> "Allowance":
        """If none of these will do, as when one network cannot match an ensemble: the best's."""
        if any(map(self.admits, reached)):
            return self
        return self.beside(min(reached, key=lambda scores: scores.loss.value), None)

    def admits(self, scores: Scores) -> bool:
        return self._is_within(scores, 0) and scores.added_to(self.reference) <= self.most_added

    def has_room_after(self, scores: Scores) -> bool:
        return self._is_within(scores, -_NOISE) and self.admits(scores)

    def is_near(self, scores: Scores) -> bool:
        """Whether to search on. A count of errors jumps about from file to file, and a loss not."""
        leeway = self.reference.error.standard_error if scores.has_classes else 0
        return replace(self, most=self.most + leeway).admits(scores)

    def is_far_from(self, scores: Scores) -> bool:
        return not self._is_within(scores, _CLEARLY)

    def _is_within(self, scores: Scores, standard_errors: float) -> bool:
        most = self.most + standard_errors * self.reference.headline.standard_error
        return scores.headline.value <= most + 1e-12
