"""Record a torch module's structure as ONNX, with its weights and dropout masks as inputs.

A worker does this once for a pack, while it holds the module. Any weights of that shape can then
become a model without torch, in the server too.

It uses torch's TorchScript exporter. The newer one goes through torch.export, and needs onnxscript.
"""

import logging
import warnings
from collections.abc import Collection, Sequence
from io import BytesIO
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.onnx import register_custom_op_symbolic  # type: ignore[attr-defined]

from justright.export.graph import OPSET
from justright.export.traced import IMAGES, MASK, TENSOR

logger = logging.getLogger(__name__)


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
    # Two rows, since a size of 1 would be taken for broadcasting.
    images = torch.zeros(2, *shape, device=next(module.parameters()).device)
    masks: dict[int, Tensor] = {}

    def note_mask(layer: int, units: Tensor) -> Tensor:
        masks[layer] = torch.ones_like(units[:1])
        return units

    file = BytesIO()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        module.eval()(images, note_mask)
        register_custom_op_symbolic("aten::copy", _copy, OPSET)
        register_custom_op_symbolic("aten::_upsample_bilinear2d_aa", _resize, OPSET)
        try:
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
            )
        except RuntimeError as error:
            logger.warning("This network cannot be exported to ONNX: %s", error)
            return None
    return _with_untrained_buffers(onnx.load_model_from_string(file.getvalue()), module, trained)


def _with_untrained_buffers(
    model: onnx.ModelProto, module: nn.Module, trained: Collection[str]
) -> bytes:
    buffers = {TENSOR + name: each for name, each in module.named_buffers() if name not in trained}
    for wanted in [each for each in model.graph.input if each.name in buffers]:
        value = buffers[wanted.name].cpu().numpy()
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, wanted.name))
        model.graph.input.remove(wanted)
    return bytes(model.SerializeToString())


def _copy(graph: Any, target: Any, source: Any, *_: Any) -> Any:
    return graph.op("Expand", source, graph.op("Shape", target))


def _resize(graph: Any, images: Any, size: Any, *_: Any) -> Any:
    """Bilinear with antialiasing, as `resized` asks for."""
    first_two = graph.op("Shape", images, end_i=2)
    absent = graph.op("Constant", value_t=torch.empty(0))
    sizes = graph.op("Concat", first_two, size, axis_i=0)
    return graph.op("Resize", images, absent, absent, sizes, mode_s="linear", antialias_i=1)
