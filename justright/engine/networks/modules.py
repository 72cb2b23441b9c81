"""Networks that are torch modules, differentiated by autograd, one member after another.

Convolutions keep a core busy on their own, so batching them over members gains nothing.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.func import functional_call

from justright.engine.layout import Layout, Parameters
from justright.engine.networks.base import Backward, Masks, Network, initial_layer

_NORM_MOMENTUM = 0.1

# Applies dropout to a layer's (rows, units). A module's forward takes the images and one of these.
Drop = Callable[[int, Tensor], Tensor]


def keep_all(layer: int, units: Tensor) -> Tensor:
    return units


class ModuleNetwork(Network):
    def __init__(self, module: nn.Module, products_per_row: int, widest: int) -> None:
        """The module gives the structure. Its own parameters are never trained."""
        self.module = module
        self.products_per_row, self.widest = products_per_row, widest
        self._norms = [each for each in module.modules() if isinstance(each, nn.BatchNorm2d)]
        shapes = {name: tuple(value.shape) for name, value in module.named_parameters()}
        self.layout = Layout(
            weights={name: shape for name, shape in shapes.items() if len(shape) > 1},
            biases={name: shape for name, shape in shapes.items() if len(shape) <= 1},
            statistics={
                name: tuple(value.shape)
                for name, value in module.named_buffers()
                if name.endswith(("running_mean", "running_var"))
            },
        )

    def initial(self, seed: int) -> Parameters:
        named = {name: value.cpu() for name, value in self.module.state_dict().items()}
        for name in self.fresh_weights():
            named |= initial_layer(seed, name.removesuffix(".weight"), self.layout.weights[name])
        return self.layout.flatten(named)

    def _tensors(self, parameters: Parameters, member: int) -> dict[str, Tensor]:
        return {name: view[member] for name, view in self.layout.views(parameters).items()}

    def forward(
        self, parameters: Parameters, x: Tensor, masks: Masks, step: int
    ) -> tuple[Tensor, Backward]:
        def drop(member: int, layer: int, units: Tensor) -> Tensor:
            mask = masks(layer, units.shape[1])
            return units if mask is None else units * mask[member].T

        trained = [*self.layout.weights, *self.layout.biases]
        leaves, outputs = [], []
        # One row alone has no batch statistics.
        self.module.train(x.shape[1] > 1)
        for norm in self._norms:
            # Forget the arbitrary start at once, or a small dataset's first epochs score badly.
            norm.momentum = _NORM_MOMENTUM / (1 - (1 - _NORM_MOMENTUM) ** (step + 1))
        for member, images in enumerate(x):
            tensors = self._tensors(parameters, member)
            leaves += [tensors[name].requires_grad_() for name in trained]
            with torch.autocast(x.device.type, torch.bfloat16, x.dtype == torch.bfloat16):
                logits = functional_call(self.module, tensors, (images, partial(drop, member)))
            outputs.append(logits.float().T)
        stacked = torch.stack(outputs)

        def backward(error: Tensor, gradient: Parameters) -> None:
            found = torch.autograd.grad(stacked, leaves, error, materialize_grads=True)
            views = self.layout.views(gradient)
            slots = [views[name][member] for member in range(len(x)) for name in trained]
            for slot, value in zip(slots, found, strict=True):
                slot.copy_(value)

        return stacked.detach().clone(), backward

    def predict(self, parameters: Parameters, x: Tensor) -> Tensor:
        self.module.eval()
        with torch.no_grad():
            return torch.stack(
                [
                    functional_call(self.module, self._tensors(parameters, member), (x, keep_all)).T
                    for member in range(len(parameters.weights))
                ]
            )


def resized(images: Tensor, size: tuple[int, int]) -> Tensor:
    """At this size and with channels last, the order in which convolutions run fastest."""
    if images.shape[2:] != size:
        images = nn.functional.interpolate(images.float(), size, mode="bilinear", antialias=True)
    return torch.empty_like(images, memory_format=torch.channels_last).copy_(images)
