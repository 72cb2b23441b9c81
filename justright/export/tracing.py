"""Record a torch module's structure as ONNX, with its weights and dropout masks as inputs.

A worker does this once for a pack, while it holds the module. Any weights of that shape can then
become a model without torch, in the server too.

It uses torch's TorchScript exporter. The newer one goes through torch.export, and needs onnxscript.
A trace can go wrong without a word, so the result is run against the module.
"""

import logging
import warnings
from collections.abc import Collection, Sequence
from io import BytesIO
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.onnx import register_custom_op_symbolic  # type: ignore[attr-defined]

from justright.export.graph import OPSET, Graph, Net
from justright.export.traced import IMAGES, MASK, TENSOR, traced_outputs
from justright.serving.session import open_session
from justright.spec.runs import RunSpec

logger = logging.getLogger(__name__)

_TOLERANCE = 0.01  # of the largest output; a GPU's convolutions round to about a tenth of that


class _WithMasks(nn.Module):
    def __init__(self, module: nn.Module, layers: Sequence[int]) -> None:
        super().__init__()
        self.module, self._layers = module, layers

    def forward(self, images: Tensor, *masks: Tensor) -> Tensor:
        by_layer = dict(zip(self._layers, masks, strict=True))
        outputs: Tensor = self.module(images, lambda layer, units: units * by_layer[layer])
        return outputs


def trace(module: nn.Module, shape: Sequence[int], trained: Collection[str]) -> bytes | None:
    """`trained` names the buffers that a run saves. None if ONNX cannot express the module."""
    pixels = np.random.default_rng(0).standard_normal((3, *shape), np.float32)
    images = torch.from_numpy(pixels).to(next(module.parameters()).device)
    masks: dict[int, Tensor] = {}

    def note_mask(layer: int, units: Tensor) -> Tensor:
        masks[layer] = torch.ones_like(units[:1])
        return units

    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        expected = module.eval()(images, note_mask).cpu().numpy()
        try:
            # With another number of rows than the check has, which shows that any will do.
            model = _export(module, images[:2], masks)
            _embed_untrained_buffers(model.graph, module, trained)
            traced = bytes(model.SerializeToString())
            reach = _TOLERANCE * np.abs(expected).max()
            np.testing.assert_allclose(_run(traced, module, pixels), expected, atol=reach)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            logger.warning("This network cannot be exported to ONNX: %s", error)
            return None
    return traced


def _export(module: nn.Module, images: Tensor, masks: dict[int, Tensor]) -> onnx.ModelProto:
    register_custom_op_symbolic("aten::copy", _copy, OPSET)
    register_custom_op_symbolic("aten::_upsample_bilinear2d_aa", _resize, OPSET)
    file = BytesIO()
    torch.onnx.export(
        _WithMasks(module, list(masks)).eval(),
        (images, *masks.values()),
        file,  # type: ignore[arg-type]
        input_names=[IMAGES, *(f"{MASK}{layer}" for layer in masks)],
        dynamic_axes={IMAGES: {0: "rows"}},
        opset_version=OPSET,
        dynamo=False,
        export_params=False,
        do_constant_folding=False,
        # Or tensors that happen to start out equal would be merged into one input.
        keep_initializers_as_inputs=True,
    )
    return onnx.load_model_from_string(file.getvalue())


def _embed_untrained_buffers(
    graph: onnx.GraphProto, module: nn.Module, trained: Collection[str]
) -> None:
    buffers = {TENSOR + name: each for name, each in module.named_buffers() if name not in trained}
    for wanted in [each for each in graph.input if each.name in buffers]:
        value = buffers[wanted.name].cpu().numpy()
        graph.initializer.append(onnx.numpy_helper.from_array(value, wanted.name))
        graph.input.remove(wanted)


def _run(traced: bytes, module: nn.Module, pixels: NDArray[np.float32]) -> Any:
    """As a model would, with the module's own weights."""
    tensors = {name: each.cpu().numpy() for name, each in module.state_dict().items()}
    graph, net = Graph(), Net("own", RunSpec(), tensors, traced)
    output = traced_outputs(graph, net, IMAGES, pixels.shape[1:])
    declared = [
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
        for name in (IMAGES, output)
    ]
    content = graph.serialize(declared[0], declared[1:])
    return open_session(content).run(None, {IMAGES: pixels})[0]


def _copy(graph: Any, target: Any, source: Any, *_: Any) -> Any:
    return graph.op("Expand", source, graph.op("Shape", target))


def _resize(graph: Any, images: Any, size: Any, *_: Any) -> Any:
    """Bilinear with antialiasing, as `resized` asks for."""
    first_two = graph.op("Shape", images, end_i=2)
    absent = graph.op("Constant", value_t=torch.empty(0))
    sizes = graph.op("Concat", first_two, size, axis_i=0)
    # At an edge, torch weighs the pixels that exist and does not repeat the last one.
    how = {"mode_s": "linear", "antialias_i": 1, "exclude_outside_i": 1}
    return graph.op("Resize", images, absent, absent, sizes, **how)
