"""The rows of a dataset as the trainer gets them. The test rows are never among them."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Rows:
    x: NDArray[Any]  # tables: (n, inputs) finite float32; images: (n, c, height, width) uint8
    y: NDArray[Any]  # classes: (n,) int64; regression: (n, targets) float32, standardized


@dataclass(frozen=True)
class TrainingData:
    train: Rows
    validation: Rows
    classes: int  # 0 for regression
    target_scale: float = 1.0  # turns a standardized residual back into the target's units
    input_names: tuple[str, ...] = ()  # the table's column behind each input
    pixel_mean: tuple[float, ...] = ()  # of each channel of the training images, 0 to 255
    pixel_scale: tuple[float, ...] = ()  # their standard deviations
    units: NDArray[Any] | None = None  # as in `load_units`; None where every row stands alone

    @property
    def outputs(self) -> int:
        return self.classes or int(self.train.y.shape[1])
