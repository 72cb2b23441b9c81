"""The figure that a study compares, row by row."""

from dataclasses import dataclass
from math import sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from justright.analysis.calibration import fit_temperature
from justright.data.info import DatasetInfo
from justright.findings import Metric
from justright.spec.runs import RunSpec

_MANY_ROWS = 2000
_NAMES: dict[Metric, str] = {
    "calibrated_loss": "calibrated validation loss",
    "loss": "validation loss",
    "error": "validation error",
    "rmse": "validation RMSE",
    "mae": "validation MAE",
}


@dataclass(frozen=True)
class Measure:
    metric: Metric
    scale: float = 1.0  # from standardized targets to their own units

    @classmethod
    def monitored_by(cls, run: RunSpec, dataset: DatasetInfo) -> Self:
        monitor = run.early_stopping.monitor
        if dataset.task == "classification":
            return cls(monitor)
        return cls("mae" if monitor == "error" else "rmse", dataset.target_spread)

    @property
    def name(self) -> str:
        return _NAMES[self.metric]

    def of_rows(
        self, outputs: NDArray[Any], y: NDArray[Any], temperature: float | None = None
    ) -> NDArray[np.float64]:
        """From (n, outputs) logits or standardized predictions. For RMSE, the squared misses."""
        outputs = outputs.astype(np.float64)
        if self.metric == "rmse":
            return np.asarray(np.square(outputs - y).mean(1))
        if self.metric == "mae":
            return np.asarray(np.abs(outputs - y).mean(1))
        if self.metric == "error":
            return np.asarray(outputs.argmax(1) != y, dtype=np.float64)
        if self.metric == "calibrated_loss":
            # On few rows, the trainer's temperature is surer than the delivered model's will be.
            if temperature is None or len(y) < _MANY_ROWS:
                temperature = fit_temperature(outputs.T, y)
            outputs /= temperature
        return np.asarray(-log_softmax(outputs, axis=1)[np.arange(len(y)), y])

    def of_mean(self, mean: float) -> float:
        """The figure as users see it, from a mean over rows."""
        mean = max(float(mean), 0.0)
        return (sqrt(mean) if self.metric == "rmse" else mean) * self.scale
