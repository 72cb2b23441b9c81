"""Adam and SGD on a pack's flat buffers, with a learning rate for each member.

They call torch's fused kernels directly: torch.optim adds a second of imports, and more time to
a small step than the update takes.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import sqrt

import torch
from torch import Tensor

from justright.engine.layout import Parameters
from justright.engine.pack import Pack

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8


@dataclass
class Step:
    index: int  # counted from 0 over the whole run
    rates: list[float]
    optimizer: "Optimizer"

    @cached_property
    def rate(self) -> Tensor:
        return self.optimizer.pack.column(self.rates)


class Optimizer(ABC):
    def __init__(self, pack: Pack, gradient: Parameters) -> None:
        self.pack = pack
        self._parameters = pack.parameters("current")
        self._gradient = gradient
        self._momenta = [member.spec.training.momentum for member in pack.members]

    def _zeros(self, name: str) -> Parameters:
        return self.pack.parameters(
            name, lambda: Parameters(*map(torch.zeros_like, self._parameters))
        )

    def update_(self, step: Step) -> None:
        """A fused kernel takes one rate, so neighbours with equal settings share a call."""
        start = 0
        for (rate, momentum), group in groupby(zip(step.rates, self._momenta, strict=True)):
            members = slice(start, start := start + len(list(group)))
            self._update_members_(members, rate, momentum, step.index + 1)

    @staticmethod
    def _trained(members: slice, *tensors: Parameters) -> list[list[Tensor]]:
        return [[each.weights[members], each.biases[members]] for each in tensors]

    @abstractmethod
    def _update_members_(
        self, members: slice, rate: float, momentum: float, count: int
    ) -> None: ...

    @abstractmethod
    def displacement(self, step: Step, gradient: Tensor) -> Tensor:
        """How far a steady gradient (k, 1) moves each weight in this step."""


class Adam(Optimizer):
    def __init__(self, pack: Pack, gradient: Parameters) -> None:
        super().__init__(pack, gradient)
        self._mean, self._square = self._zeros("adam.mean"), self._zeros("adam.square")
        self._count = torch.zeros((), device=pack.feed.device)

    def _update_members_(self, members: slice, rate: float, momentum: float, count: int) -> None:
        parameters, gradients, means, squares = self._trained(
            members, self._parameters, self._gradient, self._mean, self._square
        )
        torch._fused_adam_(
            parameters,
            gradients,
            means,
            squares,
            [],
            [self._count.fill_(count)] * 2,
            lr=rate,
            beta1=_BETA1,
            beta2=_BETA2,
            weight_decay=0.0,
            eps=_EPSILON,
            amsgrad=False,
            maximize=False,
        )

    def displacement(self, step: Step, gradient: Tensor) -> Tensor:
        correction = sqrt(1 - _BETA2 ** (step.index + 1))
        # ε goes under the root here: rsqrt is one fast pass, and the fixed point moves only
        # where the gradient is as small as ε.
        scale = self._square.weights.add((_EPSILON * correction) ** 2).rsqrt_()
        return scale.mul_(step.rate * gradient * correction)


class Sgd(Optimizer):
    def __init__(self, pack: Pack, gradient: Parameters) -> None:
        super().__init__(pack, gradient)
        self._velocity = self._zeros("sgd.velocity")
        self._damping = 1 - pack.column(self._momenta)

    def _update_members_(self, members: slice, rate: float, momentum: float, count: int) -> None:
        parameters, gradients, velocities = self._trained(
            members, self._parameters, self._gradient, self._velocity
        )
        torch._fused_sgd_(
            parameters,
            gradients,
            velocities if momentum else [],
            weight_decay=0.0,
            momentum=momentum,
            lr=rate,
            dampening=0.0,
            nesterov=False,
            maximize=False,
            is_first_step=False,
        )

    def displacement(self, step: Step, gradient: Tensor) -> Tensor:
        return step.rate * gradient / self._damping


OPTIMIZERS: dict[str, type[Optimizer]] = {"adam": Adam, "sgd": Sgd}
