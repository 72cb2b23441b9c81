"""Muon (Jordan et al. 2024): momentum, with each hidden layer's update made nearly orthogonal."""

from collections.abc import Iterator
from math import sqrt

import torch
from torch import Tensor
from torch.linalg import vector_norm

from justright.engine.layout import Parameters, unflatten
from justright.engine.optimizers import Adam, Group, Step
from justright.engine.pack import Pack

_MOMENTUM = 0.95
_POLYNOMIAL, _ROUNDS = (3.4445, -4.7750, 2.0315), 5
# Scales an orthogonal update to the usual size of Adam's, so that both can share a rate.
_ADAM_RMS = 0.2


def orthogonalized(matrices: Tensor) -> Tensor:
    """Newton-Schulz rounds, which take every singular value of (k, m, n) to about 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    linear, cubic, quintic = _POLYNOMIAL
    for _ in range(_ROUNDS):
        gram = torch.bmm(x, x.mT)
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear
        )
    return x.mT if tall else x


class Muon(Adam):
    """The output layer and the biases get Adam, whose first moment holds the others' momentum."""

    def __init__(self, pack: Pack, gradient: Parameters) -> None:
        super().__init__(pack, gradient)
        shapes = pack.network.layout.weights
        *self._hidden, (output, _, _) = zip(
            *(unflatten(each.weights, shapes).values() for each in self._buffers[:3]), strict=True
        )
        self._output = slice(-output[0].numel(), None)

    def update_(self, step: Step) -> None:
        super().update_(step)
        for weights, gradient, momentum in self._hidden:
            update = gradient.lerp_(momentum.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
            update.div_(vector_norm(update, dim=(1, 2), keepdim=True).clamp_(min=1e-7))
            direction = orthogonalized(update.to(self.pack.feed.dtype))
            size = _ADAM_RMS * sqrt(max(weights.shape[1:]))
            weights.addcmul_(update.copy_(direction), step.rate[:, :, None], value=-size)

    def _groups(self, step: Step) -> Iterator[Group]:
        for member, rate in enumerate(step.rates):
            yield rate, 0.0, ((member, self._output), (member, slice(None)))
