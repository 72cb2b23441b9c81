"""A run's outputs on the rows that it did not train on. Verdicts and calibration start here."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray


@dataclass(frozen=True)
class HeldOut:
    """At the kept epoch, which these same rows chose."""

    rows: NDArray[np.int64]  # (n,) ascending, among the train rows followed by the validation rows
    outputs: NDArray[np.float32]  # (n, outputs): logits, or standardized predictions
    y: NDArray[Any]  # classes: (n,) int64; regression: (n, targets) float32, standardized

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in asdict(self).items()})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(**safetensors.numpy.load(content))
