"""Linear models and MLPs as ONNX nodes. It mirrors engine/networks/dense.py."""

import numpy as np

from justright.export.graph import Graph, Net
from justright.spec.networks import Linear, Mlp


def dense_outputs(graph: Graph, net: Net, x: str) -> str:
    """From standardized inputs (rows, inputs) to (rows, outputs)."""
    network = net.spec.network
    assert isinstance(network, Linear | Mlp)
    if len(net.tensors.get("ramps.column", ())):
        x = graph.op("Concat", x, _ramps(graph, net, x), axis=1)
    if network.input_scale:
        x = graph.op("Mul", x, graph.tensor(net, "input_scale"))
    for layer in range(len(network.hidden) + 1):
        weight, bias = f"layers.{layer}.weight", f"layers.{layer}.bias"
        if layer and network.activation == "silu":
            x = graph.op("Mul", x, graph.op("Sigmoid", x))
        elif layer:
            x = graph.op("Relu", x)
        x = graph.drop(x, net.tensors[weight].shape[1], net.spec.dropout_rate(layer))
        x = graph.op("Gemm", x, graph.tensor(net, weight), graph.tensor(net, bias), transB=1)
    return x


def _ramps(graph: Graph, net: Net, x: str) -> str:
    """As in data/binning.py."""
    column = graph.constant(net.tensors["ramps.column"], np.int64, f"{net.name}.ramps.column")
    low, slope, mean = (graph.tensor(net, f"ramps.{name}") for name in ("low", "slope", "mean"))
    rising = graph.op("Mul", graph.op("Sub", graph.op("Gather", x, column, axis=1), low), slope)
    return graph.op("Sub", graph.op("Clip", rising, graph.constant(0), graph.constant(1)), mean)
