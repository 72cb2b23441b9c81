"""The networks that can be trained."""

from itertools import pairwise
from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from justright.spec.base import Spec, default_tag


class Mlp(Spec):
    """Fully connected layers."""

    model_config = ConfigDict(title="MLP")

    type: Literal["mlp"] = "mlp"
    hidden: tuple[Annotated[int, Field(ge=1, le=1_000_000)], ...] = Field(
        default=(128, 128),
        min_length=1,
        max_length=32,
        title="Hidden layers",
        description="The width of each hidden layer.",
    )
    activation: Literal["relu", "silu"] = "relu"
    input_scale: bool = Field(
        default=False,
        title="Input scale",
        description="Learn a factor for each input, which lets the network tune out useless ones.",
    )


class Linear(Spec):
    """No hidden layer: logistic or linear regression."""

    type: Literal["linear"] = "linear"
    hidden: ClassVar[tuple[int, ...]] = ()
    activation: ClassVar[Literal["relu"]] = "relu"
    input_scale: ClassVar[bool] = False


class LeNet5(Spec):
    """Two convolutions and two dense layers, by default 431k weights. Images, seen at 28×28."""

    model_config = ConfigDict(title="LeNet-5")

    type: Literal["lenet5"] = "lenet5"
    filters: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field(
        default=(20, 50), min_length=2, max_length=2, description="Of each convolution."
    )
    units: int = Field(
        default=500, ge=0, le=1_000_000, description="Of the hidden dense layer. 0 leaves it out."
    )
    image_size: ClassVar[int] = 28

    def layers(self, channels: int, outputs: int) -> list[tuple[int, int]]:
        """Each layer's weights, and the places in an image at which it applies them."""
        first, second = self.filters
        widths = [second * 4 * 4, *([self.units] if self.units else []), outputs]
        dense = [(in_ * out, 1) for in_, out in pairwise(widths)]
        return [(channels * first * 25, 24 * 24), (first * second * 25, 8 * 8), *dense]


class ResNet(Spec):
    """A small residual CNN of three stages, with batch normalization. Images only."""

    model_config = ConfigDict(title="Residual CNN")

    type: Literal["resnet"] = "resnet"
    width: int = Field(
        default=32, ge=1, le=4096, description="Channels in the first stage. Each stage doubles it."
    )
    blocks: int = Field(default=1, ge=1, le=32, description="Residual blocks in each stage.")
    image_size: int = Field(
        default=32,
        ge=8,
        le=1024,
        title="Image size",
        description="A longer side is shrunk to this many pixels.",
    )

    @property
    def block_widths(self) -> list[int]:
        return [self.width * 2**stage for stage in range(3) for _ in range(self.blocks)]

    def seen_size(self, height: int, width: int) -> tuple[int, int]:
        shrink = min(1, self.image_size / max(height, width))
        return max(1, round(height * shrink)), max(1, round(width * shrink))


class Pretrained(Spec):
    """Fine-tune a pretrained backbone under a new linear head. Images only."""

    type: Literal["pretrained"] = "pretrained"
    backbone: str = Field(
        default="facebook/dinov2-small",
        max_length=500,
        description="A Hugging Face name or a folder, among those that the operator allows.",
    )
    image_size: int = Field(
        default=224,
        ge=32,
        le=1024,
        title="Image size",
        description="Images are resized to a square with this side.",
    )
    backbone_rate: float = Field(
        default=0.01,
        ge=0,
        le=1,
        title="Backbone rate",
        description="The backbone's share of the learning rate. The head gets all of it.",
    )


NetworkSpec = Annotated[
    Mlp | Linear | LeNet5 | ResNet | Pretrained,
    Field(discriminator="type"),
    default_tag("type", "mlp"),
]
