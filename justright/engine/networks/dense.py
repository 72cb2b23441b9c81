"""Linear models and MLPs, as batched matrix products with a backward pass written by hand.

Activations are (k, units, rows). With rows last, a narrow output layer and the softmax over it
still fill the processor's vector registers.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from justright.engine.layout import Layout, Parameters
from justright.engine.networks.base import Backward, Masks, Network, initial_layer
from justright.spec.networks import Linear, Mlp


def _is_cpu_bf16(x: Tensor) -> bool:
    """A CPU converts bf16 to do anything with it. ReLU needs only signs, which the bits keep."""
    return x.dtype == torch.bfloat16 and x.is_cpu


class _Scratch:
    """Buffers that one step leaves for the next.

    Fresh ones land in memory that another core wrote last, and threads then wait for its cache.
    """

    def __init__(self) -> None:
        self._buffers: dict[Hashable, Tensor] = {}

    def __call__(self, name: Hashable, like: Tensor, *shape: int) -> Tensor:
        found = self._buffers.get(name)
        if found is None or found.shape != shape:
            found = self._buffers[name] = like.new_empty(shape)
        return found

    def product(self, name: Hashable, left: Tensor, right: Tensor) -> Tensor:
        return torch.bmm(left, right, out=self(name, right, *left.shape[:2], right.shape[2]))


@dataclass(frozen=True)
class _Pass:
    """What one layer's forward pass leaves for its backward pass."""

    scratch: _Scratch
    weight: Tensor  # (k, out, in)
    inputs: Tensor  # (k, in, rows), after the activation and dropout
    before_silu: Tensor | None  # ReLU's slope can be read off its outputs, and SiLU's cannot
    mask: Tensor | None  # dropout's multipliers of the inputs

    def fill_gradients_(self, error: Tensor, weight: Tensor, bias: Tensor) -> None:
        weight.copy_(self.scratch.product("gradient", error, self.inputs.mT))
        bias.copy_(error.sum(2, keepdim=True))

    def error_below(self, error: Tensor) -> Tensor:
        """Call it last: it may overwrite the inputs."""
        below = self.scratch.product("error", self.weight.mT, error)
        if self.mask is not None:
            below.mul_(self.mask)
        if self.before_silu is not None:
            torch.ops.aten.silu_backward.grad_input(below, self.before_silu, grad_input=below)
        elif _is_cpu_bf16(below):
            below.view(torch.int16).mul_(self.inputs.view(torch.int16).sign_())
        else:
            torch.ops.aten.threshold_backward.grad_input(below, self.inputs, 0, grad_input=below)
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
        self._for_training, self._for_scoring = (
            [_Scratch() for _ in self._sizes] for _ in range(2)
        )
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

    def _run(
        self, parameters: Parameters, x: Tensor, masks: Masks, scratches: list[_Scratch]
    ) -> tuple[Tensor, list[_Pass]]:
        passes, before_silu, mask = [], None, None
        for layer, (weight, bias) in enumerate(self._layers(parameters)):
            if layer:
                if self._spec.activation == "silu":
                    before_silu, x = x, torch.nn.functional.silu(x)
                else:
                    (x.view(torch.int16) if _is_cpu_bf16(x) else x).clamp_min_(0)
                mask = masks(layer, x.shape[1])
                if mask is not None:
                    x.mul_(mask)
            elif self._spec.input_scale:
                # On the weights, which spares the backward pass a product for the inputs' error.
                weight = weight * self._scale(parameters)
            scratch = scratches[layer]
            if weight.dtype != x.dtype:
                weight = scratch("weight", x, *weight.shape).copy_(weight)
            passes.append(_Pass(scratch, weight, x, before_silu, mask))
            out = scratch("outputs", x, *weight.shape[:2], x.shape[2])
            x = torch.baddbmm(bias.to(x.dtype), weight, x, out=out)
        return x.to(torch.float32, copy=True), passes

    def forward(
        self, parameters: Parameters, x: Tensor, masks: Masks, step: int
    ) -> tuple[Tensor, Backward]:
        outputs, passes = self._run(parameters, x.flatten(2).mT, masks, self._for_training)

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
        return self._run(parameters, shared, lambda layer, units: None, self._for_scoring)[0]
