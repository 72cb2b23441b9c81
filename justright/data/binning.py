"""Piecewise-linear bins (Gorishniy et al. 2022): ramps that let a network cut a number anywhere."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from justright.data.arrays import Rows, TrainingData
from justright.spec.runs import Inputs

_MOST_FITTING_ROWS = 30_000
_LEAST_LEAF_ROWS = 8
_NARROWEST = 1e-5  # standard deviations: any less is rounding
_COMMON_SHARE = 0.2


@dataclass(frozen=True)
class Ramps:
    """Each extra input is clip((x[column] − low)·slope, 0, 1) − mean."""

    column: NDArray[np.int64]
    low: NDArray[np.float32]
    slope: NDArray[np.float32]
    mean: NDArray[np.float32]

    @classmethod
    def fit(cls, data: TrainingData, inputs: Inputs) -> Self:
        """On the training rows only."""
        stride = len(data.train.y) // _MOST_FITTING_ROWS + 1
        x, y = data.train.x[::stride], data.train.y[::stride]
        columns, lows, widths = [], [], []
        for column in number_columns(x):
            values = x[:, column]
            if inputs.edges == "tree":
                edges = _tree_edges(values, y, inputs.bins)
            else:
                edges = _quantile_edges(values, inputs.bins)
            for low, width in zip(edges, np.diff(edges), strict=False):
                columns.append(column)
                lows.append(low)
                widths.append(max(width, _NARROWEST))
        slope = np.reciprocal(widths, dtype=np.float32)
        uncentred = cls(
            np.array(columns, np.int64), np.array(lows, np.float32), slope, np.zeros_like(slope)
        )
        return replace(
            uncentred, mean=uncentred._values(x).mean(0, dtype=np.float64).astype(np.float32)
        )

    def _values(self, x: NDArray[Any]) -> NDArray[np.float32]:
        values: NDArray[np.float32] = x.take(self.column, axis=1)
        values -= self.low
        values *= self.slope
        values.clip(0, 1, out=values)
        values -= self.mean
        return values

    def added_to(self, rows: Rows) -> Rows:
        """The ramps follow the inputs that were there."""
        return Rows(np.concatenate([rows.x, self._values(rows.x)], axis=1), rows.y)

    def extend(self, data: TrainingData) -> TrainingData:
        train, validation = self.added_to(data.train), self.added_to(data.validation)
        names = data.input_names
        names += tuple(names[column] for column in self.column) if names else ()
        return replace(data, train=train, validation=validation, input_names=names)

    def tensors(self) -> dict[str, NDArray[Any]]:
        return {f"ramps.{name}": values for name, values in asdict(self).items()}


def number_columns(x: NDArray[Any]) -> list[int]:
    """The inputs with more than two values. The others are flags, which have nothing to cut."""
    between = (x != x.min(0)) & (x != x.max(0))
    return np.flatnonzero(between.any(0)).tolist()


def _quantile_edges(values: NDArray[Any], bins: int) -> NDArray[Any]:
    median = np.median(values)
    # A column that is mostly one value, such as 0, would spend all its bins on that value.
    if (usual := values == median).mean() > _COMMON_SHARE:
        values = values[~usual]
        return np.unique([median, *np.quantile(values, np.linspace(0, 1, bins))])
    return np.unique(np.quantile(values, np.linspace(0, 1, bins + 1)))


def _tree_edges(values: NDArray[Any], y: NDArray[Any], bins: int) -> NDArray[Any]:
    """Where a tree on this column alone cuts it."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeClassifier if y.ndim == 1 else DecisionTreeRegressor
    tree = kind(max_leaf_nodes=bins, min_samples_leaf=_LEAST_LEAF_ROWS, random_state=0)
    nodes = tree.fit(values[:, None], y).tree_
    return np.unique([values.min(), *nodes.threshold[nodes.feature >= 0], values.max()])
