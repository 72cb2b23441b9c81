"""Score, deliver and unpack a compressed file. All of it starts from the file's bytes."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from justright.analysis.ensembles import Predicted
from justright.analysis.held_out import HeldOut
from justright.compress.file import CodedModel, decode, recalibrated
from justright.compress.frame import AGAIN
from justright.compress.layout import Shape, output_count
from justright.data.arrays import Rows, TrainingData
from justright.data.images.preprocessing import ImagePreprocessing
from justright.data.preprocessing import ClassTarget
from justright.data.wording import quoted
from justright.errors import InvalidInput
from justright.export.ensemble import export_bare, export_ensemble
from justright.export.graph import Net
from justright.models import Calibration, TemperatureCalibration
from justright.pipeline.delivery import calibrate, deliver, member_name, network_files
from justright.pipeline.finishing import (
    HELD_OUT_FILE,
    TRACED_FILE,
    WEIGHTS_FILE,
    Delivered,
    FinishedRun,
    JobRuns,
)
from justright.serving import bundle
from justright.serving.predictor import ROWS_AT_ONCE, BarePredictor
from justright.serving.session import open_session
from justright.settings import Settings
from justright.spec.networks import Linear, Mlp, NetworkSpec, Pretrained
from justright.spec.runs import RunSpec

if TYPE_CHECKING:
    from justright.pipeline.stages import Stages


def outputs_of(
    content: bytes, x: NDArray[Any], poll: Callable[[], None] = lambda: None
) -> NDArray[np.float32]:
    """(rows, outputs): logits, or standardized values. `x` has no ramps."""
    poll()  # coding a large network takes a while each way
    return _outputs(decode(content), x, poll)


def deliver_coded(stages: "Stages", run: FinishedRun, content: bytes, held_out: Rows) -> Delivered:
    """The model of this file, calibrated on these rows. `run` gives only its id and its spec."""
    model = decode(content)
    outputs = _outputs(model, held_out.x, stages.poll)
    scored = HeldOut(np.arange(len(outputs)), outputs, held_out.y)
    calibration = calibrate(Predicted.of(scored), model.preprocessing)
    content = recalibrated(content, model, calibration.numbers)

    model = decode(content)
    net = _net_of(model)
    files = {
        WEIGHTS_FILE: safetensors.numpy.save(dict(model.tensors)),
        HELD_OUT_FILE: scored.to_bytes(),
        TRACED_FILE: net.traced or b"",
    }
    trained = JobRuns(stages.dataset, stages.dataset_folder, [replace(run, read=files.__getitem__)])
    exported = (_as_stored(calibration, model.calibration), _onnx_of(model))
    delivered = deliver(
        trained, {run.id: 1}, stages.model_id, stages.job_id, model.preprocessing, exported
    )
    return replace(delivered, files={**delivered.files, bundle.COMPRESSED_FILE: content})


def load_compressed(path: str | Path) -> BarePredictor:
    """Predict straight from a compressed file."""
    path = Path(path)
    model = _open(path)
    target = model.preprocessing.target
    targets = [target.column] if isinstance(target, ClassTarget) else list(target.scales)
    return BarePredictor(
        path.name, _onnx_of(model), model.preprocessing, model.calibration, targets
    )


def decompress(path: Path) -> dict[str, bytes]:
    """The ONNX file, the weights and the preprocessing, as they are in the model's bundle."""
    model = _open(path)
    return network_files([_net_of(model)], _onnx_of(model), model.preprocessing)


def _open(path: Path) -> CodedModel:
    """A user's file may come from anyone, so it cannot choose what is downloaded or opened."""
    model = decode(path.read_bytes(), path.name)
    if isinstance(model.network, Pretrained) and model.network.backbone not in Settings().backbones:
        raise InvalidInput(
            f"{path.name} needs the backbone {quoted(model.network.backbone)}, which would be "
            "downloaded or opened. To allow that, add it to JUSTRIGHT_BACKBONES."
        )
    if not model.calibration:
        raise InvalidInput(f"{path.name} holds a model that was never calibrated. {AGAIN}")
    return model


def _onnx_of(model: CodedModel) -> bytes:
    return export_ensemble([_net_of(model)], [1.0], model.preprocessing, model.calibration)[0]


def _net_of(model: CodedModel) -> Net:
    net = Net(member_name(0), RunSpec(network=model.network), model.tensors)
    if isinstance(model.network, Mlp | Linear):
        return net
    traced, shapes = _structure(model.network, model.preprocessing.model_dump_json())
    if shapes != {name: tensor.shape for name, tensor in model.tensors.items()}:
        raise InvalidInput(
            "The compressed file's tensors do not fit its backbone as that loads here. "
            "Use the backbone and the release of transformers that made it, or the model's bundle."
        )
    return replace(net, traced=traced)


@lru_cache(8)
def _structure(spec: NetworkSpec, preprocessing: str) -> tuple[bytes, dict[str, Shape]]:
    """The traced network, and the shapes of its tensors. Only this needs torch."""
    import torch

    from justright.engine.networks.build import build_network
    from justright.engine.networks.modules import ModuleNetwork
    from justright.export.tracing import trace

    images = ImagePreprocessing.model_validate_json(preprocessing)
    none = Rows(np.zeros((0, *images.shape), np.uint8), np.zeros((0, output_count(images))))
    data = TrainingData(none, none, 0, pixel_mean=images.pixel_mean, pixel_scale=images.pixel_scale)
    network = build_network(spec, data, torch.device("cpu"))
    assert isinstance(network, ModuleNetwork)
    if not (traced := trace(network.module, images.shape, network.layout.statistics)):
        raise InvalidInput(
            "This network does not export to ONNX, so its compressed file cannot be run. "
            "The log says why. Use another backbone."
        )
    layout = network.layout
    return traced, {**layout.weights, **layout.biases, **layout.statistics}


def _outputs(model: CodedModel, x: NDArray[Any], poll: Callable[[], None]) -> NDArray[np.float32]:
    session = open_session(export_bare(_net_of(model), model.preprocessing))
    step, pieces = ROWS_AT_ONCE["images" if x.ndim > 2 else "table"], []
    for top in range(0, len(x), step):
        poll()
        pieces += session.run(None, {bundle.X_INPUT: np.ascontiguousarray(x[top : top + step])})
    return np.concatenate(pieces)


def _as_stored(calibration: Calibration, numbers: tuple[float, ...]) -> Calibration:
    if isinstance(calibration, TemperatureCalibration):
        return calibration.model_copy(update={"temperature": numbers[0]})
    targets = [
        target.model_copy(update={"half_width": number})
        for target, number in zip(calibration.targets, numbers, strict=True)
    ]
    return calibration.model_copy(update={"targets": targets})
