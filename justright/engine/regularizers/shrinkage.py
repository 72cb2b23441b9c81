"""Regularizers that pull the weights toward a point in proportion to their distance."""

import torch
from torch import Tensor

from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.regularizers.base import Regularizer
from justright.spec import regularizers as specs


def _half_square(difference: Tensor) -> Tensor:
    return difference.square().sum(1, keepdim=True) / 2


class L2(Regularizer[specs.L2]):
    """λ/(2N)·‖Φ‖², in the gradient; or, periodically, Φ ← Φ·∏(1 − ηλ/N)."""

    spec = specs.L2

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        rows = pack.feed.rows
        self._strength = self.column(lambda s: s.strength / rows)
        self._per_step = self.column(lambda s: s.strength / rows if s.every == 1 else 0)
        self._periodic = self._strength - self._per_step
        self._periods = [s.every for s in self.settings]
        # fp32 cannot tell 1 − 1e-8 from 1.
        like = self.weights if pack.network.paces and max(self._periods) > 1 else self._strength
        self._pending = pack.tensor(
            "l2.pending", lambda: torch.ones_like(like, dtype=torch.float64)
        )

    def before_update_(self, gradient: Tensor, step: Step) -> None:
        if min(self._periods) == 1:
            gradient.addcmul_(self.weights, self._per_step)

    def after_update_(self, step: Step) -> None:
        if max(self._periods) == 1:
            return
        shrinkage = step.optimizer.displacement(step, self._periodic).double()
        self._pending.mul_(1 - shrinkage.clamp_(max=1))
        # Here and not in end_epoch, which a resumed run may call a second time.
        ends_epoch = (step.index + 1) % self.pack.feed.steps_per_epoch == 0
        due = [
            period > 1 and (ends_epoch or (step.index + 1) % period == 0)
            for period in self._periods
        ]
        if any(due):
            self._flush_(self._pending.where(self.pack.column(due, torch.bool), 1.0))

    def _flush_(self, factor: Tensor) -> None:
        applied = factor.float()
        self.weights.mul_(applied)
        # What fp32 rounded away stays pending.
        self._pending.copy_((self._pending / applied).where(applied > 0, 1.0))

    def penalty(self, weights: Tensor) -> Tensor:
        return self._strength * _half_square(weights)


class ShrinkToInit(Regularizer[specs.ShrinkToInit]):
    """λ/(2N)·‖Φ − Φ₀‖²."""

    spec = specs.ShrinkToInit

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self._strength = self.column(lambda s: s.strength / pack.feed.rows)
        self._anchor = pack.network.anchor(pack.state["initial_weights"])

    def before_update_(self, gradient: Tensor, step: Step) -> None:
        gradient.addcmul_(self.weights - self._anchor, self._strength)

    def penalty(self, weights: Tensor) -> Tensor:
        return self._strength * _half_square(weights - self._anchor)


class WeightDecay(Regularizer[specs.WeightDecay]):
    """Φ ← Φ·(1 − η·strength), outside the gradient, so that Adam does not rescale it."""

    spec = specs.WeightDecay

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self._strength = self.column(lambda s: s.strength)

    def before_update_(self, gradient: Tensor, step: Step) -> None:
        self.weights.mul_(1 - step.rate * self._strength)
