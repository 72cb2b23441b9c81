"""Make a graph draw a noisy network's weights anew for each row.

It mirrors engine/networks/posterior.py. A layer is noisy if the net has deviations for it.
"""

from math import prod

import numpy as np
from onnx import NodeProto, helper

from justright.export.graph import Graph, Net
from justright.serving.bundle import DEVIATION


def add_weight_noise(graph: Graph, net: Net) -> None:
    layers = {
        f"{net.name}.{name.removesuffix(DEVIATION)}": name.removesuffix(f".weight{DEVIATION}")
        for name in net.tensors
        if name.endswith(f".weight{DEVIATION}")
    }
    if not layers:
        return
    sources = {node.output[0]: node.input[0] for node in graph.nodes if node.op_type == "Identity"}
    nodes, graph.nodes = graph.nodes, []
    for node in nodes:
        graph.nodes.append(node)
        weight = node.input[1] if node.op_type in ("Gemm", "Conv") else ""
        if layer := layers.pop(sources.get(weight, weight), None):
            output, node.output[0] = node.output[0], f"{node.output[0]}.mean"
            deviations = (
                graph.tensor(net, f"{layer}.{part}{DEVIATION}") for part in ("weight", "bias")
            )
            draw = _dense_noise if node.op_type == "Gemm" else _convolution_noise
            noise = draw(graph, node, net.tensors[f"{layer}.weight"].shape, *deviations)
            graph.op("Add", node.output[0], noise, output=output)
    assert not layers, f"The graph applies no layer with these weights: {list(layers)}"


def _dense_noise(
    graph: Graph, node: NodeProto, shape: tuple[int, ...], weight: str, bias: str
) -> str:
    """Given a row's inputs, each unit's sum is Gaussian. So one draw for a unit is exact."""
    squares = (graph.op("Mul", each, each) for each in (node.input[0], weight, bias))
    variance = graph.op("Gemm", *squares, transB=1)
    return graph.op("Mul", graph.op("Sqrt", variance), graph.noise(shape[0]))


def _convolution_noise(
    graph: Graph, node: NodeProto, shape: tuple[int, ...], weight: str, bias: str
) -> str:
    """All places of an image share a filter, so each row needs whole filters of its own."""
    filters, channels, *size = shape
    area = prod(size)

    def reshaped(value: str, *to: int) -> str:
        return graph.op("Reshape", value, graph.constant(to, np.int64))

    # Filters that each pick one pixel turn the image into its patches.
    pickers = graph.constant(np.tile(np.eye(area), (channels, 1)).reshape(-1, 1, *size))
    geometry = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    geometry["group"] = channels
    patches = graph.op("Conv", node.input[0], pickers, **geometry)
    drawn = graph.op("Mul", reshaped(graph.noise(prod(shape)), 0, *shape), weight)
    sums = graph.op(
        "MatMul", reshaped(drawn, 0, filters, -1), reshaped(patches, 0, channels * area, -1)
    )
    offsets = reshaped(graph.op("Mul", graph.noise(filters), bias), 0, filters, 1)
    return graph.op("Reshape", graph.op("Add", sums, offsets), graph.op("Shape", node.output[0]))
