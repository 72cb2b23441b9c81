"""Where each tensor of a network lies in a pack's flat buffers."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import torch
from torch import Tensor

Shapes = Mapping[str, tuple[int, ...]]


class Parameters(NamedTuple):
    """The numbers of K networks, each kind as one (k, n) fp32 tensor."""

    weights: Tensor  # trained and regularized
    biases: Tensor  # only trained: biases, and the scales of normalization layers
    statistics: Tensor  # neither: the running moments of batch normalization

    def clone(self) -> "Parameters":
        return Parameters(*(part.clone() for part in self))

    def member(self, index: int) -> "Parameters":
        """A view of one member, as a pack of one."""
        return Parameters(*(part[index : index + 1] for part in self))

    def copy_(self, source: "Parameters") -> None:
        for part, new in zip(self, source, strict=True):
            part.copy_(new)


def unflatten(flat: Tensor, shapes: Shapes) -> dict[str, Tensor]:
    """Views (k, *shape) of a (k, n) tensor."""
    pieces = flat.split_with_sizes([prod(shape) for shape in shapes.values()], dim=1)
    return {
        name: piece.view(len(flat), *shape)
        for (name, shape), piece in zip(shapes.items(), pieces, strict=True)
    }


@dataclass(frozen=True)
class Layout:
    """Names and shapes, as in a torch state dict. A weight's first axis counts its units."""

    weights: Shapes
    biases: Shapes
    statistics: Shapes

    @property
    def _parts(self) -> tuple[Shapes, Shapes, Shapes]:
        return self.weights, self.biases, self.statistics

    def views(self, parameters: Parameters) -> dict[str, Tensor]:
        """Every tensor by name, as (k, *shape)."""
        named: dict[str, Tensor] = {}
        for flat, shapes in zip(parameters, self._parts, strict=True):
            if shapes:
                named |= unflatten(flat, shapes)
        return named

    def flatten(self, named: Mapping[str, Tensor]) -> Parameters:
        """One network's tensors as a pack of one."""
        return Parameters(
            *(
                torch.cat([torch.empty(0), *(named[name].reshape(-1) for name in shapes)])[None]
                for shapes in self._parts
            )
        )
