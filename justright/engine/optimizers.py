"""Adam and SGD on a pack's flat buffers, with a learning rate for each member.

They call torch's fused kernels directly: torch.optim adds a second of imports, and more time to
a small step than the update takes.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from math import sqrt

import torch
from torch import Tensor

from justright.engine.layout import Parameters
from justright.engine.pack import Pack

_BETA1, _EPSILON = 0.9, 1e-8

_Index = slice | tuple[int, slice]
# A rate and a momentum, and the weights and biases that they are for.
Group = tuple[float, float, tuple[_Index, _Index]]


@dataclass
class Step:
    index: int  # counted from 0 over the whole run
    rates: list[float]
    optimizer: "Optimizer"

    @cached_property
    def rate(self) -> Tensor:
        """Each weight's learning rate, in a shape that broadcasts to (k, weights)."""
        pack = self.optimizer.pack
        rate = pack.column(self.rates)
        if pack.network.paces:
            rate = rate.expand_as(pack.parameters("current").weights).clone()
            for pace in pack.network.paces:
                rate[:, pace.weights] *= pace.factor
        return rate


class Optimizer(ABC):
    moments: tuple[str, ...]

    def __init__(self, pack: Pack, gradient: Parameters) -> None:
        self.pack = pack
        current = pack.parameters("current")
        self._moments = [
            pack.parameters(name, lambda: Parameters(*map(torch.zeros_like, current)))
            for name in self.moments
        ]
        self._buffers = [current, gradient, *self._moments]
        self._beta2 = pack.members[0].spec.training.beta2
        self._momenta = [member.spec.training.momentum for member in pack.members]

    def update_(self, step: Step) -> None:
        for rate, momentum, (weights, biases) in self._groups(step):
            tensors = [[each.weights[weights], each.biases[biases]] for each in self._buffers]
            self._update_group_(tensors, rate, momentum, step.index + 1)

    def _groups(self, step: Step) -> Iterator[Group]:
        """A fused kernel takes one rate and unbroken memory: as few such stretches as will do."""
        settings = zip(step.rates, self._momenta, strict=True)
        if paces := self.pack.network.paces:
            for (member, (rate, momentum)), pace in product(enumerate(settings), paces):
                yield rate * pace.factor, momentum, ((member, pace.weights), (member, pace.biases))
            return
        start = 0
        for (rate, momentum), neighbours in groupby(settings):
            members = slice(start, start := start + len(list(neighbours)))
            yield rate, momentum, (members, members)

    @abstractmethod
    def _update_group_(
        self, tensors: list[list[Tensor]], rate: float, momentum: float, count: int
    ) -> None:
        """`tensors` holds the parameters, their gradients, then each moment."""

    @abstractmethod
    def displacement(self, step: Step, gradient: Tensor) -> Tensor:
        """How far a steady gradient (k, 1) moves each weight in this step."""


class Adam(Optimizer):
    moments = ("adam.mean", "adam.square")

    def _update_group_(
        self, tensors: list[list[Tensor]], rate: float, momentum: float, count: int
    ) -> None:
        parameters, gradients, means, squares = tensors
        torch._fused_adam_(
            parameters,
            gradients,
            means,
            squares,
            [],
            [torch.full((), float(count), device=self.pack.feed.device)] * 2,
            lr=rate,
            beta1=_BETA1,
            beta2=self._beta2,
            weight_decay=0.0,
            eps=_EPSILON,
            amsgrad=False,
            maximize=False,
        )

    def displacement(self, step: Step, gradient: Tensor) -> Tensor:
        correction = sqrt(1 - self._beta2 ** (step.index + 1))
        # ε goes under the root here: rsqrt is one fast pass, and the fixed point moves only
        # where the gradient is as small as ε.
        scale = self._moments[1].weights.add((_EPSILON * correction) ** 2).rsqrt_()
        return scale.mul_(step.rate * gradient * correction)


class Sgd(Optimizer):
    moments = ("sgd.velocity",)

    def _update_group_(
        self, tensors: list[list[Tensor]], rate: float, momentum: float, count: int
    ) -> None:
        parameters, gradients, velocities = tensors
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
        return step.rate * gradient / (1 - self.pack.column(self._momenta))
