"""How a file's model scores on the validation rows, and whether that is good enough."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt
from typing import Self

import numpy as np

from justright.analysis.calibration import fit_temperature
from justright.analysis.ensembles import Floats, Predicted, logarithm, softmax

# In standard errors. The smallest of many noisy files is also a lucky one, so a whole standard
# error on these rows would be clearly more than noise on new ones.
_NOISE = 0.5
_CLEARLY = 2.5


@dataclass(frozen=True)
class Figure:
    value: float
    standard_error: float

    @classmethod
    def mean(cls, rows: Floats, scale: float = 1) -> Self:
        return cls(float(rows.mean()) * scale, float(rows.std()) / sqrt(len(rows)) * scale)


@dataclass(frozen=True)
class Scores:
    error: Figure  # the share wrong, or MAE
    loss: Figure  # log loss at the best temperature, or RMSE
    has_classes: bool

    @classmethod
    def of(cls, predicted: Predicted, target_scale: float) -> Self:
        if predicted.has_classes:
            logits, y = logarithm(predicted.values), predicted.y
            cooled = Predicted(predicted.rows, softmax(logits / fit_temperature(logits, y)), y)
            wrong = (logits.argmax(axis=0) != y).astype(np.float64)
            return cls(Figure.mean(wrong), Figure.mean(cooled.row_losses()), True)
        misses = np.abs(predicted.values - predicted.y.T, dtype=np.float64).mean(axis=0)
        square = Figure.mean(predicted.row_losses(), target_scale**2)
        root = sqrt(square.value)
        loss = Figure(root, square.standard_error / (2 * root) if root else 0)
        return cls(Figure.mean(misses, target_scale), loss, False)

    @property
    def headline(self) -> Figure:
        """What an allowed loss applies to."""
        return self.error if self.has_classes else self.loss


@dataclass(frozen=True)
class Allowance:
    """The worst scores that will do."""

    reference: Scores
    most: float  # of the headline figure
    most_loss: float

    @classmethod
    def beside(cls, reference: Scores, allowed_loss: float | None) -> Self:
        headline, loss = reference.headline, reference.loss
        if allowed_loss is not None:
            added = allowed_loss * (1 if reference.has_classes else headline.value)
            return cls(reference, headline.value + added, inf)
        # The loss too: with a rare class, a network that ignores its inputs has the same error.
        most, most_loss = (each.value + _NOISE * each.standard_error for each in (headline, loss))
        return cls(reference, most, most_loss)

    def or_beside(self, reached: Sequence[Scores]) -> "Allowance":
        """If none of these will do, as when one network cannot match an ensemble: the best's."""
        if any(map(self.admits, reached)):
            return self
        return self.beside(min(reached, key=lambda scores: scores.loss.value), None)

    def admits(self, scores: Scores, slack: float = 0) -> bool:
        """`slack` is in standard errors."""
        headline, loss = self.reference.headline, self.reference.loss
        return (
            scores.headline.value <= self.most + slack * headline.standard_error + 1e-12
            and scores.loss.value <= self.most_loss + slack * loss.standard_error
        )

    def is_far_from(self, scores: Scores) -> bool:
        return not self.admits(scores, _CLEARLY)
