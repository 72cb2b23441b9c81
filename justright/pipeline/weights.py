"""What a run's kept weights look like."""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt

import numpy as np
from torch import Tensor

from justright.curve import Histogram

_BINS = 61  # odd, so that one bin is centred on zero


def weight_histogram(weights: Sequence[Tensor]) -> Histogram:
    values = np.concatenate([weight.numpy().ravel() for weight in weights])
    nonzero = values[values != 0]
    reach = max(float(np.abs(values).max()), 1e-12)
    counts, edges = np.histogram(nonzero, _BINS, (-reach, reach))
    return Histogram(edges=edges.tolist(), counts=counts.tolist(), zeros=values.size - nonzero.size)


def column_weights(weight: Tensor, input_names: Sequence[str]) -> dict[str, float]:
    """The length of each column's weights in a linear model, over its inputs and the outputs."""
    squares: defaultdict[str, float] = defaultdict(float)
    for name, square in zip(input_names, weight.double().square().sum(0).tolist(), strict=True):
        squares[name] += square
    return {name: sqrt(squares[name]) for name in sorted(squares, key=lambda n: -squares[n])}
