"""How much memory a run needs, worked out without torch so that the server can refuse early."""

from dataclasses import dataclass
from itertools import pairwise
from math import prod

from justright.data.info import DatasetInfo
from justright.spec.networks import LeNet5, Linear, Mlp, NetworkSpec, Pretrained, ResNet
from justright.spec.runs import RunSpec

_FLOAT = 4
_INPUT_BYTES = 6  # of a table: in fp32 to score, and in bf16 to train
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
    member_bytes: int  # what each further member of its pack adds


def footprint(run: RunSpec, dataset: DatasetInfo) -> Footprint:
    numbers = sum(column.kind in ("number", "date") for column in dataset.columns)
    shape = [dataset.input_shape[0] + numbers * run.inputs.bins, *dataset.input_shape[1:]]
    inputs, splits = prod(shape), dataset.splits
    parameters, activations = _network_size(run.network, shape, dataset.outputs)
    batch_size = min(run.training.batch_size, splits.train)
    floats = (
        parameters * (_COPIES_OF_PARAMETERS + len(run.regularizers))
        + (inputs + activations) * batch_size * _COPIES_OF_ACTIVATIONS
        + dataset.outputs * splits.validation * _COPIES_OF_OUTPUTS
    )
    rows_bytes = (
        inputs * (splits.train + splits.validation) * (1 if dataset.is_images else _INPUT_BYTES)
    )
    return Footprint(parameters, floats * _FLOAT + rows_bytes + _PROCESS_BYTES, floats * _FLOAT)


def _network_size(network: NetworkSpec, shape: list[int], outputs: int) -> tuple[int, int]:
    """Parameters, and activations of one row. Exact for dense networks, else close."""
    match network:
        case Linear() | Mlp():
            widths = (prod(shape), *network.hidden, outputs)
            return sum((in_ + 1) * out for in_, out in pairwise(widths)), sum(widths[1:])
        case LeNet5():
            weights = sum(count for count, _ in network.layers(shape[0], outputs))
            return weights, 1000 * network.filters[0] + 100 * network.filters[1] + network.units
        case ResNet():
            channels = (network.width, *network.block_widths)
            weights = sum(9 * (in_ + out) * out for in_, out in pairwise(channels))
            first_stage = network.width * prod(network.seen_size(*shape[1:]))
            return weights + channels[-1] * outputs, 4 * network.blocks * first_stage
        case Pretrained():
            # Only a worker opens the backbone. These are the sizes of ResNet-50 and DINOv2-small.
            return 24_000_000, 100 * network.image_size**2
