"""Regularizers that soften the targets."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from justright.engine.feed import Batch
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.randomness import generator
from justright.engine.regularizers.base import Regularizer
from justright.spec import regularizers as specs

_STEPS_PER_DRAW = 16


class LabelSmoothing(Regularizer[specs.LabelSmoothing]):
    """y ← (1 − amount)·y + amount/classes."""

    spec = specs.LabelSmoothing

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self._kept = self.column(lambda s: 1 - s.amount)[:, None]
        self._spread = self.column(lambda s: s.amount / max(pack.feed.classes, 1))[:, None]

    def perturb_batch_(self, batch: Batch, step: Step) -> None:
        batch.targets.mul_(self._kept).add_(self._spread)


class Mixup(Regularizer[specs.Mixup]):
    """(x, y) ← (1 − t)·(x, y) + t·(x′, y′), with t ~ Beta(α, α) for each row.

    The partner is the row before: the batch is in random order already.
    """

    spec = specs.Mixup

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self._index = -1
        self._blends = torch.empty(0)

    def _draw(self, index: int) -> Tensor:
        """(k, steps, rows) values of t."""
        shape = (_STEPS_PER_DRAW, self.pack.feed.batch_size)

        @cache
        def draw(seed: int, alpha: float) -> NDArray[np.float64]:
            rng = generator(seed, "mixup", index)
            return rng.beta(alpha, alpha, shape) if alpha else np.zeros(shape)

        drawn = [
            draw(seed, s.alpha) for seed, s in zip(self.pack.seeds, self.settings, strict=True)
        ]
        return torch.from_numpy(np.stack(drawn)).to(self.pack.feed.device, torch.float32)

    def perturb_batch_(self, batch: Batch, step: Step) -> None:
        index, position = divmod(step.index, _STEPS_PER_DRAW)
        if index != self._index:
            self._index, self._blends = index, self._draw(index)
        x = batch.x.flatten(2)
        blend = self._blends[:, position, : x.shape[1]].to(x.dtype)
        x.addcmul_(x.roll(1, 1).sub_(x), blend[:, :, None])
        batch.targets.lerp_(batch.targets.roll(1, 2), blend.float()[:, None])
