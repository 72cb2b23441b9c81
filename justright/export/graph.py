"""An ONNX graph under construction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from justright.models import DropoutSite
from justright.serving.bundle import MASKS_INPUT, NOISE_INPUT
from justright.spec.runs import RunSpec

OPSET = 18  # the first whose Resize can antialias


@dataclass(frozen=True)
class Net:
    """One member of a model. Its tensors need not be those that its run ended with."""

    name: str  # starts the name of each of its tensors in the bundle
    spec: RunSpec
    tensors: Mapping[str, NDArray[Any]]
    traced: bytes | None = None  # a torch module's structure, from tracing.py


class Graph:
    """Each method adds to the graph, and returns the name of the value that it made."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.initializers: list[TensorProto] = []
        self.dropout: list[DropoutSite] = []
        self._noise_width = 0
        self._numbers = count()

    def op(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}_{next(self._numbers)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.float32, name: str = "") -> str:
        name = name or f"constant_{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def tensor(self, net: Net, name: str) -> str:
        """One of a member's tensors, under its name in the bundle's safetensors file."""
        return self.constant(net.tensors[name], name=f"{net.name}.{name}")

    def mask(self, units: int, rate: float) -> str:
        """Dropout's multipliers (rows or 1, units). They are 1 unless the caller feeds others."""
        if not rate:
            return self.constant([[1]])
        self.dropout.append(DropoutSite(units=units, rate=rate))
        return f"mask_{len(self.dropout) - 1}"

    def drop(self, x: str, units: int, rate: float) -> str:
        return self.op("Mul", x, self.mask(units, rate)) if rate else x

    def noise(self, width: int) -> str:
        """Standard normal values (rows, width), which the caller must feed."""
        start, self._noise_width = self._noise_width, self._noise_width + width
        edges = (self.constant([each], np.int64) for each in (start, self._noise_width, 1))
        return self.op("Slice", NOISE_INPUT, *edges)

    def serialize(self, x: ValueInfoProto, outputs: Sequence[ValueInfoProto]) -> bytes:
        inputs, nodes, initializers = [x], self.nodes, self.initializers
        if width := self._noise_width:
            inputs += [
                helper.make_tensor_value_info(NOISE_INPUT, TensorProto.FLOAT, ["rows", width])
            ]
        if sizes := [site.units for site in self.dropout]:
            # An input that also has an initializer is optional.
            shape: list[str | int] = ["mask_rows", sum(sizes)]
            inputs.append(helper.make_tensor_value_info(MASKS_INPUT, TensorProto.FLOAT, shape))
            self.constant(np.ones((1, sum(sizes))), name=MASKS_INPUT)
            whole = [MASKS_INPUT, self.constant(sizes, np.int64)]
            parts = [f"mask_{place}" for place in range(len(sizes))]
            nodes = [helper.make_node("Split", whole, parts, axis=1), *nodes]
        model = helper.make_model_gen_version(
            helper.make_graph(nodes, "justright", inputs, outputs),
            opset_imports=[helper.make_opsetid("", OPSET)],
            producer_name="justright",
        )
        # Added last, since make_graph and make_model would each copy them.
        model.graph.initializer.extend(initializers)
        return bytes(model.SerializeToString())
