"""What the trainer asks of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import prod, sqrt
from typing import NamedTuple

import torch
from torch import Tensor

from justright.engine.layout import Layout, Parameters
from justright.engine.randomness import generator, uniform

# (layer, units) to dropout's multipliers (k, units, rows), or None when nothing is dropped.
Masks = Callable[[int, int], Tensor | None]
# Takes the loss's gradient at the outputs, and fills the gradient of the parameters.
Backward = Callable[[Tensor, Parameters], None]


class Pace(NamedTuple):
    """A stretch of the flat buffers, and its share of the learning rate."""

    weights: slice
    biases: slice
    factor: float


class Network(ABC):
    """K networks of one shape. It holds no parameters of its own."""

    layout: Layout
    is_linear = False
    paces: tuple[Pace, ...] = ()  # none: every parameter gets the whole learning rate
    products_per_row: int  # roughly, the multiplications in one member's forward pass
    widest: int  # values in one row's largest activation

    @abstractmethod
    def initial(self, seed: int) -> Parameters:
        """A pack of one, on the CPU."""

    @abstractmethod
    def forward(
        self, parameters: Parameters, x: Tensor, masks: Masks, step: int
    ) -> tuple[Tensor, Backward]:
        """Train on x (k, rows, ...), in its precision. The outputs are (k, outputs, rows) fp32."""

    @abstractmethod
    def predict(self, parameters: Parameters, x: Tensor) -> Tensor:
        """Outputs (k, outputs, rows) for shared rows x (rows, ...), in evaluation mode and fp32."""

    def fresh_weights(self) -> list[str]:
        """The names of the weights that are not pretrained."""
        return list(self.layout.weights)

    def anchor(self, initial_weights: Tensor) -> Tensor:
        """The weights that shrink_to_init pulls toward."""
        return initial_weights


def initial_layer(seed: int, name: str, shape: tuple[int, ...]) -> dict[str, Tensor]:
    """A layer's weight and bias, uniform within ±1/√inputs as in torch's own layers."""
    rng, bound = generator(seed, name), 1 / sqrt(prod(shape[1:]))

    def draw(*size: int) -> Tensor:
        return torch.from_numpy((2 * uniform(rng, prod(size)) - 1) * bound).view(size)

    return {f"{name}.weight": draw(*shape), f"{name}.bias": draw(shape[0])}
