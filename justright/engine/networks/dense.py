"""Linear models and MLPs, as batched matrix products with a backward pass written by hand.

Activations are (k, units, rows). With rows last, a narrow output layer and the softmax over it
still fill the processor's vector registers.
"""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from justright.engine.layout import Layout, Parameters
from justright.engine.networks.base import Backward, Masks, Network, initial_layer
from justright.spec.networks import Linear, Mlp


@dataclass(frozen=True)
class _Pass:
    """What one layer's forward pass leaves for its backward pass."""

    weight: Tensor  # (k, out, in)
    inputs: Tensor  # (k, in, rows), after the activation and dropout
    before_silu: Tensor | None  # ReLU's slope can be read off its outputs, and SiLU's cannot
    mask: Tensor | None  # dropout's multipliers of the inputs

    def fill_gradients_(self, error: Tensor, weight: Tensor, bias: Tensor) -> None:
        weight.copy_(torch.bmm(error, self.inputs.mT))
        bias.copy_(error.sum(2, keepdim=True))

    def error_below(self, error: Tensor) -> Tensor:
        below = torch.bmm(self.weight.mT, error)
        if self.mask is not None:
            below.mul_(self.mask)
        if self.before_silu is None:
            torch.ops.aten.threshold_backward.grad_input(below, self.inputs, 0, grad_input=below)
        else:
            torch.ops.aten.silu_backward.grad_input(below, self.before_silu, grad_input=below)
        return below


class Dense(Network):
    def __init__(self, inputs: int, spec: Linear | Mlp, outputs: int) -> None:
        self._spec, self._inputs = spec, inputs
        widths = (inputs, *spec.hidden, outputs)
        self._shapes = {f"layers.{i}": (out, in_) for i, (in_, out) in enumerate(pairwise(widths))}
        scale = {"input_scale": (inputs,)} if spec.input_scale else {}
        self.layout = Layout(
            weights={f"{name}.weight": shape for name, shape in self._shapes.items()},
            biases={f"{name}.bias": shape[:1] for name, shape in self._shapes.items()} | scale,
            statistics={},
        )
        self._sizes = [in_ * out for in_, out in pairwise(widths)]
        self._bias_sizes = [size for (size,) in self.layout.biases.values()]
        self.is_linear = not spec.hidden
        self.products_per_row = sum(self._sizes)
        self.widest = max(widths[1:])

    def initial(self, seed: int) -> Parameters:
        named = {"input_scale": torch.ones(self._inputs)}
        for name, shape in self._shapes.items():
            named |= initial_layer(seed, name, shape)
        drawn = self.layout.flatten(named)
        # A linear model has no symmetry to break, and a random start only leaves noise to unlearn.
        return Parameters(*map(torch.zeros_like, drawn)) if self.is_linear else drawn

    def _layers(self, parameters: Parameters) -> list[tuple[Tensor, Tensor]]:
        """Views of each layer's weight (k, out, in) and bias (k, out, 1)."""
        weights = parameters.weights.split_with_sizes(self._sizes, 1)
        biases = parameters.biases.unsqueeze(2).split_with_sizes(self._bias_sizes, 1)
        return [(w.view(*b.shape[:2], -1), b) for w, b in zip(weights, biases, strict=False)]

    def _scale(self, parameters: Parameters) -> Tensor:
        """A view (k, 1, inputs)."""
        return parameters.biases[:, None, -self._inputs :]

    def _run(self, parameters: Parameters, x: Tensor, masks: Masks) -> tuple[Tensor, list[_Pass]]:
        passes, before_silu, mask = [], None, None
        for layer, (weight, bias) in enumerate(self._layers(parameters)):
            if layer:
                if self._spec.activation == "silu":
                    before_silu, x = x, torch.nn.functional.silu(x)
                else:
                    x.relu_()
                mask = masks(layer, x.shape[1])
                if mask is not None:
                    x.mul_(mask)
            elif self._spec.input_scale:
                # On the weights, which spares the backward pass a product for the inputs' error.
                weight = weight * self._scale(parameters)
            weight = weight.to(x.dtype)
            passes.append(_Pass(weight, x, before_silu, mask))
            x = torch.baddbmm(bias.to(x.dtype), weight, x)
        return x.float(), passes

    def forward(
        self, parameters: Parameters, x: Tensor, masks: Masks, step: int
    ) -> tuple[Tensor, Backward]:
        outputs, passes = self._run(parameters, x.flatten(2).mT, masks)

        def backward(error: Tensor, gradient: Parameters) -> None:
            error, slots = error.to(x.dtype), self._layers(gradient)
            for layer in reversed(range(len(passes))):
                passes[layer].fill_gradients_(error, *slots[layer])
                if layer:
                    error = passes[layer].error_below(error)
            if self._spec.input_scale:
                of_scaled, unscaled = slots[0][0], self._layers(parameters)[0][0]
                self._scale(gradient).copy_((of_scaled * unscaled).sum(1, keepdim=True))
                of_scaled.mul_(self._scale(parameters))

        return outputs, backward

    def predict(self, parameters: Parameters, x: Tensor) -> Tensor:
        shared = x.flatten(1).T.expand(len(parameters.weights), -1, -1)
        return self._run(parameters, shared, lambda layer, units: None)[0]
