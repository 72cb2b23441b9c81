"""What was fitted on the training images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from justright.data.images.decoding import Pixels, Shape
from justright.data.preprocessing import ClassTarget, NumberTargets


class ValueRange(BaseModel):
    """The values of an array that become 0 and 255."""

    low: float
    high: float

    def to_bytes(self, values: NDArray[Any]) -> Pixels:
        inside = np.clip(values.astype(np.float64), self.low, self.high)
        share = (inside - self.low) / (self.high - self.low or 1)
        return np.asarray(np.rint(share * 255), dtype=np.uint8)


class ImagePreprocessing(BaseModel):
    shape: Shape
    value_range: ValueRange | None  # of an uploaded array that did not hold bytes
    pixel_mean: tuple[float, ...]
    pixel_scale: tuple[float, ...]
    target: ClassTarget | NumberTargets = Field(discriminator="kind")


def channel_moments(images: Pixels) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Each channel's mean and deviation, from a histogram: floats would take 8 times the room."""
    counts = np.zeros((images.shape[1], 256))
    for block in in_blocks(images):
        counts += [np.bincount(channel.ravel(), minlength=256) for channel in block.swapaxes(0, 1)]
    shares, levels = counts / counts.sum(axis=1, keepdims=True), np.arange(256)
    mean = shares @ levels
    deviation = np.sqrt((shares * (levels - mean[:, None]) ** 2).sum(axis=1))
    # A flat channel must not be divided by zero.
    return tuple(mean.tolist()), tuple(np.where(deviation > 0, deviation, 1).tolist())


def in_blocks(images: NDArray[Any]) -> list[NDArray[Any]]:
    """Views of about a million values each."""
    return np.array_split(images, min(len(images), images.size // 2**20 + 1))
