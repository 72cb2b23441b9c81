"""How much memory a run needs, worked out without torch so that the server can refuse early."""

from dataclasses import dataclass
from itertools import pairwise
from math import prod

from justright.data.info import DatasetInfo
from justright.spec.runs import RunSpec

_FLOAT = 4
# Current, initial and best values, the gradient, two moments, temporaries and the saved file.
_COPIES_OF_PARAMETERS = 10
# The value, its error, a dropout mask and the pool that the mask is cut from.
_COPIES_OF_ACTIVATIONS = 5
# Logits, margins and the temporaries of the temperature's fit.
_COPIES_OF_OUTPUTS = 6
_PROCESS_BYTES = 500_000_000


@dataclass(frozen=True)
class Footprint:
    parameters: int
    bytes: int


def footprint(run: RunSpec, dataset: DatasetInfo) -> Footprint:
    inputs, splits = prod(dataset.input_shape), dataset.splits
    widths = (inputs, *run.network.hidden, dataset.outputs)
    parameters = sum((in_ + 1) * out for in_, out in pairwise(widths))
    floats = (
        parameters * (_COPIES_OF_PARAMETERS + len(run.regularizers))
        + sum(widths) * min(run.training.batch_size, splits.train) * _COPIES_OF_ACTIVATIONS
        + dataset.outputs * splits.validation * _COPIES_OF_OUTPUTS
        + inputs * (splits.train + splits.validation)
    )
    return Footprint(parameters, floats * _FLOAT + _PROCESS_BYTES)
