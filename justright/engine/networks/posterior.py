"""A Gaussian over some layers' weights, trained to make a PAC-Bayes bound small.

With the prior N(Φ₀, σ²), it is N(Φ₀ + σ·shift, (σ·exp(spread))²). KL(Q‖P) then depends on shift
and spread alone, so σ can be trained too. Every other tensor stays as the prior has it.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from math import log, prod

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import linear, relu, silu

from justright.engine.layout import Layout, Parameters, unflatten
from justright.engine.networks.base import Backward, Masks, Network
from justright.engine.networks.modules import Drop, ModuleNetwork, keep_all
from justright.engine.randomness import generator, normal
from justright.spec.networks import Linear, Mlp, NetworkSpec

# All three are stored divided by this, so that the usual learning rates suit them.
GAIN = 30.0
_MEMORY = 0.95  # of the running error
_POWER = 0.75  # at 1, rows of a class that is not learnt yet would be given up


@dataclass(frozen=True)
class Prior:
    tensors: Mapping[str, Tensor]  # the whole network's
    layers: Sequence[str]  # the noisy ones
    sigmas: Sequence[float]  # where training starts: one for all layers, or one for each
    limits: tuple[float, float]  # of any σ

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        names = (f"{layer}.{part}" for layer in self.layers for part in ("weight", "bias"))
        return {name: tuple(self.tensors[name].shape) for name in names}


@dataclass(frozen=True)
class Objective:
    # From the error and KL(Q‖P), to the error that the bound would trade for one nat.
    price: Callable[[float, float], float]
    clip: float | None  # of a regression, in standard deviations
    steps_to_settle: float  # from random weights, log loss leads the way for so long
    trains_spread: bool
    seed: int


class _DenseModule(nn.Module):
    """What `Dense` computes, in a form that autograd and hooks can reach."""

    def __init__(self, spec: Linear | Mlp, layout: Layout) -> None:
        super().__init__()
        shapes = list(layout.weights.values())
        self.layers = nn.ModuleList(nn.Linear(in_, out, device="meta") for out, in_ in shapes)
        self.input_scale = nn.Parameter(torch.ones(shapes[0][1])) if spec.input_scale else None
        self._activation = silu if spec.activation == "silu" else relu

    def forward(self, x: Tensor, drop: Drop) -> Tensor:
        x = x.flatten(1) if self.input_scale is None else x.flatten(1) * self.input_scale
        for place, layer in enumerate(self.layers):
            x = layer(self._activation(x) if place else x)
        return x


class GaussianPosterior(Network):
    """For a pack of one, in fp32."""

    def __init__(
        self, spec: NetworkSpec, prior: Prior, objective: Objective, base: Network
    ) -> None:
        if isinstance(spec, Linear | Mlp):
            self._module: nn.Module = _DenseModule(spec, base.layout)
        else:
            assert isinstance(base, ModuleNetwork)
            self._module = base.module.eval()
        self.products_per_row, self.widest = base.products_per_row, base.widest
        self._prior, self._objective, self._shapes = prior, objective, prior.shapes
        size = sum(map(prod, self._shapes.values()))
        self.layout = Layout(
            weights={"shift": (size,)},
            biases={"log_sigma": (len(prior.sigmas),), "spread": (size,)},
            statistics={},
        )
        self._error: float | None = None
        self._scoring_rng = generator(objective.seed, "posterior scoring")

    def initial(self, seed: int) -> Parameters:
        zeros = torch.zeros(self.layout.weights["shift"])
        log_sigma = torch.tensor([log(sigma) / GAIN for sigma in self._prior.sigmas])
        return self.layout.flatten({"shift": zeros, "spread": zeros, "log_sigma": log_sigma})

    def _parts(self, parameters: Parameters) -> tuple[Tensor, Tensor, Tensor]:
        named = self.layout.views(parameters)
        return named["shift"] * GAIN, named["spread"] * GAIN, named["log_sigma"] * GAIN

    def _outputs(
        self, shift: Tensor, spread: Tensor, log_sigma: Tensor, x: Tensor, rng: np.random.Generator
    ) -> Tensor:
        """(1, outputs, rows). The rows share one draw of a convolution's weights."""

        def noise(like: Tensor) -> Tensor:
            return torch.from_numpy(normal(rng, like.numel())).to(like.device).view(like.shape)

        def add_noise(
            weight: Tensor, bias: Tensor, _: nn.Module, inputs: tuple[Tensor], sums: Tensor
        ) -> Tensor:
            variance = linear(inputs[0].square(), weight.square(), bias.square())
            return torch.addcmul(sums, variance.sqrt(), noise(sums))

        layers = self._prior.layers
        sigmas = log_sigma[0].exp().clamp(*self._prior.limits).expand(len(layers))
        shifts, ratios = unflatten(shift, self._shapes), unflatten(spread.exp(), self._shapes)
        tensors = dict(self._prior.tensors)
        with ExitStack() as hooks:
            for layer, sigma in zip(layers, sigmas, strict=True):
                module = self._module.get_submodule(layer)
                deviations = {}
                for name in (f"{layer}.weight", f"{layer}.bias"):
                    tensors[name] = torch.addcmul(tensors[name], shifts[name][0], sigma)
                    deviations[name] = ratios[name][0] * sigma
                if isinstance(module, nn.Linear):
                    hook = partial(add_noise, *deviations.values())
                    hooks.enter_context(module.register_forward_hook(hook))
                else:
                    for name, deviation in deviations.items():
                        tensors[name] = torch.addcmul(tensors[name], deviation, noise(deviation))
            outputs: Tensor = functional_call(self._module, tensors, (x, keep_all))
        return outputs.T[None]

    def forward(
        self, parameters: Parameters, x: Tensor, masks: Masks, step: int
    ) -> tuple[Tensor, Backward]:
        objective = self._objective
        shift, spread, log_sigma = (part.requires_grad_() for part in self._parts(parameters))
        rng = generator(objective.seed, "posterior", step)
        outputs = self._outputs(shift, spread, log_sigma, x[0], rng)

        def backward(error: Tensor, gradient: Parameters) -> None:
            settled = min(1, (step + 1) / objective.steps_to_settle)
            slope, loss = self._slope_and_loss(outputs.detach(), error, settled)
            running = loss if self._error is None else self._error
            self._error = _MEMORY * running + (1 - _MEMORY) * loss
            found = torch.autograd.grad(outputs, (shift, spread, log_sigma), slope)
            with torch.no_grad():
                excess = (2 * spread).expm1()
                kl = float((shift.square() + excess - 2 * spread).sum()) / 2
                price, slots = objective.price(self._error, kl), self.layout.views(gradient)
                # Near chance, the bound would trade everything for a KL of 0, and stay there.
                price = min(price, objective.price(0.1, kl) / max(1 - settled, 1e-9))
                slots["shift"].copy_(found[0].add_(shift, alpha=price))
                if objective.trains_spread:
                    slots["spread"].copy_(found[1].add_(excess, alpha=price))
                slots["log_sigma"].copy_(found[2])
                # Or Adam's ε would swallow them.
                gradient.weights.div_(price)
                gradient.biases.div_(price)

        return outputs.detach().clone(), backward

    def _slope_and_loss(
        self, outputs: Tensor, error: Tensor, settled: float
    ) -> tuple[Tensor, float]:
        """The slope of a smooth stand-in for the bound's own loss, and that loss.

        `error` is the prediction minus the target, over the number of rows.
        """
        rows = outputs.shape[2]
        if clip := self._objective.clip:
            misses = (error * rows).abs().mean(1, keepdim=True) / clip
            weights = torch.where(misses < 1, 1.0, 1 - settled) / (clip * error.numel())
            return error.sign() * weights, float(misses.clamp(max=1).mean())
        # This is 1 − p for the true class, and no other class is below 0.
        doubt, labels = (-error * rows).max(1, keepdim=True)
        wrong = outputs.argmax(1, keepdim=True) != labels
        # Times p, log loss's slope would be that of 1 − p, which is bounded as the error is.
        return error * (1 - doubt).clamp(min=0) ** (_POWER * settled), float(wrong.float().mean())

    def predict(self, parameters: Parameters, x: Tensor) -> Tensor:
        with torch.no_grad():
            return self._outputs(*self._parts(parameters), x, self._scoring_rng)
