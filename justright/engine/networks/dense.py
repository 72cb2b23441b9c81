"""Linear models and MLPs, as batched matrix products with a backward pass written by hand.

Activations are (k, units, rows). With rows last, a narrow output layer and the softmax over it
still fill the processor's vector registers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from justright.engine.layout import Layout, Parameters
from justright.engine.networks.base import Backward, Masks, Network, initial_layer


@dataclass(frozen=True)
class _Pass:
    """What one layer's forward pass leaves for its backward pass."""

    weight: Tensor  # (k, out, in)
    inputs: Tensor  # (k, in, rows), after ReLU and dropout
    mask: Tensor | None  # dropout's multipliers of those inputs

    def fill_gradients_(self, error: Tensor, weight: Tensor, bias: Tensor) -> None:
        weight.copy_(torch.bmm(error, self.inputs.mT))
        bias.copy_(error.sum(2, keepdim=True))

    def error_below(self, error: Tensor) -> Tensor:
        below = torch.bmm(self.weight.mT, error)
        if self.mask is not None:
            below.mul_(self.mask)
        torch.ops.aten.threshold_backward.grad_input(below, self.inputs, 0, grad_input=below)
        return below


class Dense(Network):
    def __init__(self, inputs: int, hidden: Sequence[int], outputs: int) -> None:
        widths = (inputs, *hidden, outputs)
        self._shapes = {f"layers.{i}": (out, in_) for i, (in_, out) in enumerate(pairwise(widths))}
        self.layout = Layout(
            weights={f"{name}.weight": shape for name, shape in self._shapes.items()},
            biases={f"{name}.bias": shape[:1] for name, shape in self._shapes.items()},
            statistics={},
        )
        self._units = widths[1:]
        self._sizes = [in_ * out for in_, out in pairwise(widths)]
        self.is_linear = not hidden
        self.products_per_row = sum(self._sizes)
        self.widest = max(self._units)

    def initial(self, seed: int) -> Parameters:
        named: dict[str, Tensor] = {}
        for name, shape in self._shapes.items():
            named |= initial_layer(seed, name, shape)
        drawn = self.layout.flatten(named)
        # A linear model has no symmetry to break, and a random start only leaves noise to unlearn.
        return Parameters(*map(torch.zeros_like, drawn)) if self.is_linear else drawn

    def _layers(self, parameters: Parameters) -> list[tuple[Tensor, Tensor]]:
        """Views of each layer's weight (k, out, in) and bias (k, out, 1)."""
        weights = parameters.weights.split_with_sizes(self._sizes, 1)
        biases = parameters.biases.unsqueeze(2).split_with_sizes(self._units, 1)
        return [(w.view(*b.shape[:2], -1), b) for w, b in zip(weights, biases, strict=True)]

    def _run(self, parameters: Parameters, x: Tensor, masks: Masks) -> tuple[Tensor, list[_Pass]]:
        passes, mask = [], None
        for layer, (weight, bias) in enumerate(self._layers(parameters)):
            if layer:
                x.relu_()
                mask = masks(layer, x.shape[1])
                if mask is not None:
                    x.mul_(mask)
            weight = weight.to(x.dtype)
            passes.append(_Pass(weight, x, mask))
            x = torch.baddbmm(bias.to(x.dtype), weight, x)
        return x.float(), passes

    def forward(
        self, parameters: Parameters, x: Tensor, masks: Masks, step: int
    ) -> tuple[Tensor, Backward]:
        outputs, passes = self._run(parameters, x.flatten(2).mT, masks)

        def backward(error: Tensor, gradient: Parameters) -> None:
            error = error.to(x.dtype)
            for layer, slots in reversed(list(enumerate(self._layers(gradient)))):
                passes[layer].fill_gradients_(error, *slots)
                if layer:
                    error = passes[layer].error_below(error)

        return outputs, backward

    def predict(self, parameters: Parameters, x: Tensor) -> Tensor:
        shared = x.flatten(1).T.expand(len(parameters.weights), -1, -1)
        return self._run(parameters, shared, lambda layer, units: None)[0]
