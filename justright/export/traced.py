"""Put a traced torch module into the ensemble's graph, with one member's weights."""

from collections.abc import Sequence
from math import prod

import numpy as np
import onnx

from justright.export.graph import Graph, Net

# How the inputs of a traced graph are named.
IMAGES, MASK, TENSOR = "images", "mask.", "module."


def traced_outputs(graph: Graph, net: Net, x: str, shape: Sequence[int]) -> str:
    """From standardized images (rows, *shape) to (rows, outputs)."""
    assert net.traced, "A torch module comes with its traced structure"
    if rate := net.spec.dropout_rate(0):
        as_images = graph.constant([-1, *shape], np.int64)
        x = graph.op("Mul", x, graph.op("Reshape", graph.mask(prod(shape), rate), as_images))

    prefix = f"{net.name}/"
    module = onnx.compose.add_prefix_graph(onnx.load_model_from_string(net.traced).graph, prefix)
    for wanted in module.input:
        name = wanted.name.removeprefix(prefix)
        if name == IMAGES:
            given = x
        elif name.startswith(MASK):
            units = wanted.type.tensor_type.shape.dim[1].dim_value
            given = graph.mask(units, net.spec.dropout_rate(int(name.removeprefix(MASK))))
        else:
            given = graph.tensor(net, name.removeprefix(TENSOR))
        graph.op("Identity", given, output=wanted.name)
    graph.initializers.extend(module.initializer)
    graph.nodes.extend(module.node)
    return str(module.output[0].name)
