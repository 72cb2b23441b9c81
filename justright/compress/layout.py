"""The names and shapes of a network's tensors, known without torch. It mirrors engine/networks/."""

from collections.abc import Iterator
from itertools import pairwise
from math import prod
from typing import NamedTuple

from justright.data.images.preprocessing import ImagePreprocessing
from justright.data.loading import AnyPreprocessing
from justright.data.preprocessing import ClassTarget
from justright.spec.networks import LeNet5, Linear, Mlp, ResNet

Shape = tuple[int, ...]

RAMP_COLUMNS = "ramps.column"


class Slot(NamedTuple):
    name: str
    shape: Shape
    image: Shape = ()  # (channels, height, width), if a dense layer reads a flattened image

    @property
    def view(self) -> Shape:
        """A vector, or (units, channels, height, width)."""
        if len(self.shape) < 2:
            return (prod(self.shape),)
        if len(self.shape) == 4:
            return self.shape
        return (self.shape[0], *(self.image or (prod(self.shape[1:]), 1, 1)))


def input_shape(preprocessing: AnyPreprocessing) -> Shape:
    if isinstance(preprocessing, ImagePreprocessing):
        return preprocessing.shape
    return (sum(feature.width for feature in preprocessing.features),)


def output_count(preprocessing: AnyPreprocessing) -> int:
    target = preprocessing.target
    return len(target.classes if isinstance(target, ClassTarget) else target.scales)


def slots(
    network: Mlp | Linear | LeNet5 | ResNet, preprocessing: AnyPreprocessing, ramps: int | None
) -> list[Slot]:
    """In the order of the layers. `ramps` is None for a run that asked for no bins."""
    shape, outputs = input_shape(preprocessing), output_count(preprocessing)
    match network:
        case LeNet5():
            return list(_lenet(network, shape[0], outputs))
        case ResNet():
            return list(_resnet(network, shape[0], outputs))
    return list(_dense(network, shape, outputs, ramps))


def _layer(name: str, *shape: int, image: Shape = ()) -> list[Slot]:
    return [Slot(f"{name}.weight", shape, image), Slot(f"{name}.bias", shape[:1])]


def _dense(network: Mlp | Linear, shape: Shape, outputs: int, ramps: int | None) -> Iterator[Slot]:
    inputs = prod(shape) + (ramps or 0)
    image = shape if len(shape) == 3 and not ramps else ()
    for layer, (in_, out) in enumerate(pairwise((inputs, *network.hidden, outputs))):
        yield from _layer(f"layers.{layer}", out, in_, image=() if layer else image)
    if network.input_scale:
        yield Slot("input_scale", (inputs,))
    if ramps is not None:
        yield from (Slot(f"ramps.{name}", (ramps,)) for name in ("column", "low", "slope", "mean"))


def _lenet(network: LeNet5, channels: int, outputs: int) -> Iterator[Slot]:
    first, second = network.filters
    yield from _layer("conv1", first, channels, 5, 5)
    yield from _layer("conv2", second, first, 5, 5)
    name = "hidden" if network.units else "head"
    yield from _layer(name, network.units or outputs, second * 16, image=(second, 4, 4))
    if network.units:
        yield from _layer("head", outputs, network.units)


def _resnet(network: ResNet, channels: int, outputs: int) -> Iterator[Slot]:
    widths = network.block_widths
    yield from _normalized("stem", 0, network.width, channels, 3)
    for block, (in_, out) in enumerate(pairwise((network.width, *widths))):
        yield from _normalized(f"blocks.{block}.first", 0, out, in_, 3)
        yield from _normalized(f"blocks.{block}.second", 0, out, out, 3)
        if in_ != out:
            yield from _normalized(f"blocks.{block}.skip", 1, out, in_, 1)
    yield from _layer("head", outputs, widths[-1])


def _normalized(name: str, place: int, out: int, in_: int, size: int) -> Iterator[Slot]:
    yield Slot(f"{name}.{place}.weight", (out, in_, size, size))
    for part in ("weight", "bias", "running_mean", "running_var"):
        yield Slot(f"{name}.{place + 1}.{part}", (out,))
