"""Gaussian noise on the weights or on the inputs."""

from math import prod

import torch
from torch import Tensor

from justright.engine.feed import Batch
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.randomness import Pool, normal
from justright.engine.regularizers.base import Regularizer
from justright.spec import regularizers as specs


def _noise(pack: Pack, purpose: str, sigma: Tensor, size: int, dtype: torch.dtype) -> Pool:
    def make(index: int, count: int) -> Tensor:
        return pack.draw(purpose, index, normal, count).mul_(sigma).to(dtype)

    return Pool(make, size)


class WeightNoise(Regularizer[specs.WeightNoise]):
    """Take the gradient at Φ + ε, ε ~ N(0, σ²), and apply it to Φ."""

    spec = specs.WeightNoise

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        sigma = self.column(lambda s: s.sigma)
        self._noise = _noise(pack, "weight noise", sigma, self.weights.shape[1], torch.float32)

    def perturb_weights(self, weights: Tensor, step: Step) -> Tensor:
        return weights + self._noise.window(step.index, weights.shape[1])


class InputNoise(Regularizer[specs.InputNoise]):
    """x ← x + ε, ε ~ N(0, σ²)."""

    spec = specs.InputNoise

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        feed = pack.feed
        size = feed.batch_size * prod(feed.validation.x.shape[1:])
        self._noise = _noise(pack, "input noise", self.column(lambda s: s.sigma), size, feed.dtype)

    def perturb_batch_(self, batch: Batch, step: Step) -> None:
        batch.x.add_(self._noise.window(step.index, *batch.x.shape[1:]))
