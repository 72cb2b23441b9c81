"""The weights that pruning left, as one list, so that work on them skips all the zeros."""

from dataclasses import dataclass
from math import prod
from typing import Self

import torch
from torch import Tensor

from justright.engine.pack import Pack


@dataclass(frozen=True)
class Survivors:
    places: Tensor  # (n,) in the flat weights
    layers: Tensor  # (n,) the layer of each
    initial: Tensor  # (n,) their values when the run began
    layer_count: int

    @classmethod
    def of(cls, pack: Pack) -> Self:
        [initial] = pack.state["initial_weights"]
        sizes = [prod(shape) for shape in pack.network.layout.weights.values()]
        places = initial.nonzero()[:, 0]
        ends = torch.tensor(sizes, device=places.device).cumsum(0)
        return cls(places, torch.bucketize(places, ends, right=True), initial[places], len(sizes))

    def typical_size(self) -> Tensor:
        """(n,): the root mean square of each one's layer."""
        return means(self.initial.square(), self.layers, self.layer_count).sqrt_()[self.layers]


def sums(values: Tensor, groups: Tensor, count: int) -> Tensor:
    return values.new_zeros(count).index_add_(0, groups, values)


def means(values: Tensor, groups: Tensor, count: int) -> Tensor:
    return sums(values, groups, count) / torch.bincount(groups, minlength=count).clamp_(min=1)


def short(values: Tensor) -> Tensor:
    """Rounded to three binary digits, so that small multiples are exact and a step is one byte."""
    fraction, exponent = torch.frexp(values)
    return torch.ldexp((fraction * 8).round() / 8, exponent)
