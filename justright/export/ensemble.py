"""One ONNX file for a whole model: its members, their weighted mean, and the calibration."""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from justright.analysis.ensembles import LEAST_PROBABILITY
from justright.data.images.preprocessing import ImagePreprocessing
from justright.data.loading import AnyPreprocessing
from justright.data.preprocessing import ClassTarget, NumberTargets
from justright.export.dense import dense_outputs
from justright.export.graph import Graph, Net
from justright.export.noise import add_weight_noise
from justright.export.traced import traced_outputs
from justright.models import DropoutSite
from justright.serving.bundle import PROBABILITIES, UNCALIBRATED, VALUES, X_INPUT


def export_ensemble(
    nets: Sequence[Net],
    weights: Sequence[float],
    preprocessing: AnyPreprocessing,
    calibration: Sequence[float],
) -> tuple[bytes, list[DropoutSite]]:
    """The file, and what the columns of its dropout masks stand for. The weights sum to 1.

    `calibration` is the temperature, or each target's half width.
    """
    graph, target = Graph(), preprocessing.target
    declared, x, shape = _standardized_input(graph, preprocessing)
    flat = graph.op("Flatten", x) if len(shape) > 1 else x
    shares = []
    for net, weight in zip(nets, weights, strict=True):
        own = (
            traced_outputs(graph, net, x, shape) if net.traced else dense_outputs(graph, net, flat)
        )
        add_weight_noise(graph, net)
        if isinstance(target, ClassTarget):
            own = graph.op("Softmax", own)
        shares.append(graph.op("Mul", own, graph.constant(weight)))
    mean = graph.op("Sum", *shares)

    if isinstance(target, ClassTarget):
        outputs = _probabilities(graph, mean, target, calibration[0])
    else:
        outputs = _values(graph, mean, target, calibration)
    return graph.serialize(declared, outputs), graph.dropout


def export_bare(net: Net, preprocessing: AnyPreprocessing) -> bytes:
    """One network's own outputs: logits, or standardized values."""
    graph = Graph()
    declared, x, shape = _standardized_input(graph, preprocessing)
    if net.traced:
        outputs = traced_outputs(graph, net, x, shape)
    else:
        outputs = dense_outputs(graph, net, graph.op("Flatten", x))
    return graph.serialize(
        declared, [helper.make_tensor_value_info(outputs, TensorProto.FLOAT, None)]
    )


def _rows_of(name: str, kind: int, *shape: int) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, ["rows", *shape])


def _standardized_input(
    graph: Graph, preprocessing: AnyPreprocessing
) -> tuple[ValueInfoProto, str, Sequence[int]]:
    if not isinstance(preprocessing, ImagePreprocessing):
        width = len(preprocessing.input_names)
        return _rows_of(X_INPUT, TensorProto.FLOAT, width), X_INPUT, [width]
    mean, scale = (
        graph.constant(np.reshape(each, (-1, 1, 1)))
        for each in (preprocessing.pixel_mean, preprocessing.pixel_scale)
    )
    x = graph.op(
        "Div", graph.op("Sub", graph.op("Cast", X_INPUT, to=TensorProto.FLOAT), mean), scale
    )
    return _rows_of(X_INPUT, TensorProto.UINT8, *preprocessing.shape), x, preprocessing.shape


def _probabilities(
    graph: Graph, mean: str, target: ClassTarget, temperature: float
) -> list[ValueInfoProto]:
    logits = graph.op("Log", graph.op("Max", mean, graph.constant(LEAST_PROBABILITY)))
    cooled = graph.op("Div", logits, graph.constant(temperature))
    names = (
        graph.op("Softmax", cooled, output=PROBABILITIES),
        graph.op("Identity", mean, output=UNCALIBRATED),
    )
    return [_rows_of(name, TensorProto.FLOAT, len(target.classes)) for name in names]


def _values(
    graph: Graph, mean: str, target: NumberTargets, half_widths: Sequence[float]
) -> list[ValueInfoProto]:
    """In float64, where a target's units neither overflow nor lose their last digits."""
    spread = graph.constant([scale.spread for scale in target.scales.values()], np.float64)
    center = graph.constant([scale.center for scale in target.scales.values()], np.float64)
    reach = graph.constant(half_widths, np.float64)
    scaled = graph.op("Mul", graph.op("Cast", mean, to=TensorProto.DOUBLE), spread)
    names = (
        graph.op("Add", scaled, center, output=VALUES),
        graph.op("Sub", VALUES, reach, output="lower"),
        graph.op("Add", VALUES, reach, output="upper"),
    )
    return [_rows_of(name, TensorProto.DOUBLE, len(target.scales)) for name in names]
