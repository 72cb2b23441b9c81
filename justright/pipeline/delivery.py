"""Make a model of finished runs: average them, calibrate, and export. It needs no torch."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

import safetensors.numpy

from justright.analysis.calibration import calibrate_classes, calibrate_values
from justright.analysis.ensembles import Comparison, Predicted, combine, compare
from justright.data.info import DatasetInfo
from justright.data.loading import AnyPreprocessing, load_any_preprocessing
from justright.data.preprocessing import ClassTarget, Preprocessing
from justright.errors import InvalidInput
from justright.export.card import model_card
from justright.export.ensemble import export_ensemble
from justright.export.graph import Net
from justright.models import Calibration, EnsembleGain, Member, ModelInfo, TemperatureCalibration
from justright.pipeline.finishing import TRACED_FILE, Delivered, FinishedRun, JobRuns
from justright.serving import bundle
from justright.spec.networks import Linear, Mlp

MOST_PARAMETERS = 500_000_000  # an ONNX file holds 2 GiB
_FEW_ROWS = 100


def deliver(
    trained: JobRuns,
    members: Mapping[str, float],
    model_id: str,
    job_id: str | None = None,
    preprocessing: AnyPreprocessing | None = None,
    exported: tuple[Calibration, bytes] | None = None,
) -> Delivered:
    """`members` gives the weights of some of the runs, by id. They need not sum to 1.

    `preprocessing` is for runs that were trained under another than the dataset's. `exported`
    is for a model that already has its calibration and its ONNX file, without dropout.
    """
    runs = [run for run in trained.runs if members.get(run.id, 0) > 0]
    total = sum(members[run.id] for run in runs)
    weights = [members[run.id] / total for run in runs]
    sizes = _count_parameters(runs)
    preprocessing = preprocessing or load_any_preprocessing(trained.dataset_folder)
    dataset = _as_seen_through(preprocessing, trained.dataset)

    predicted = [Predicted.of(run.held_out()) for run in runs]
    ensemble = combine(predicted, weights)
    calibration = exported[0] if exported else calibrate(ensemble, preprocessing)
    losses, shown = compare(ensemble, predicted, weights), dataset.as_on_curves

    nets = [_net(member_name(place), run) for place, run in enumerate(runs)]
    onnx_file, dropout = (
        (exported[1], [])
        if exported
        else export_ensemble(nets, weights, preprocessing, calibration.numbers)
    )
    names = preprocessing.input_names if isinstance(preprocessing, Preprocessing) else ()
    features = dict.fromkeys(names)
    info = ModelInfo(
        id=model_id,
        job_id=job_id,
        dataset_id=dataset.id,
        dataset_name=dataset.name,
        task=dataset.task,
        networks=list(dict.fromkeys(run.spec.network.type for run in runs)),
        member_count=len(runs),
        parameters=sum(sizes),
        held_out_loss=(
            calibration.after.loss
            if isinstance(calibration, TemperatureCalibration)
            else shown(losses.ensemble)
        ),
        created_at=datetime.now(UTC),
        takes="images" if dataset.is_images else "table",
        input_shape=dataset.input_shape,
        features=list(features),
        other_columns=[column.name for column in dataset.columns if column.name not in features],
        targets=dataset.targets,
        classes=dataset.classes,
        members=[
            Member(
                run_id=run.id,
                weight=weights[place],
                spec=run.spec,
                parameters=sizes[place],
                held_out_rows=len(predicted[place].rows),
                held_out_loss=shown(losses.members[place]),
            )
            for place, run in enumerate(runs)
        ],
        ensemble=_gain(losses, runs, dataset) if len(runs) > 1 else None,
        calibration=calibration,
        dropout=dropout,
        onnx_sha256=sha256(onnx_file).hexdigest(),
        warnings=_warnings(calibration, runs[0].spec.rows.folds),
    )
    files = {
        **_described(info),
        **network_files(nets, onnx_file, preprocessing),
        bundle.CALIBRATION_FILE: calibration.model_dump_json(indent=1).encode(),
    }
    return Delivered(info, files)


def amended(model: Delivered, **fields: Any) -> Delivered:
    """With more that is known of it, in its files too."""
    info = model.info.model_copy(update=fields)
    return Delivered(info, {**model.files, **_described(info)})


def _described(info: ModelInfo) -> dict[str, bytes]:
    return {bundle.INFO_FILE: bundle.info_file(info), bundle.CARD_FILE: model_card(info).encode()}


def member_name(place: int) -> str:
    return f"members.{place}"


def calibrate(held_out: Predicted, preprocessing: AnyPreprocessing) -> Calibration:
    if isinstance(target := preprocessing.target, ClassTarget):
        return calibrate_classes(held_out)
    return calibrate_values(held_out, target.spreads)


def network_files(
    nets: Sequence[Net], onnx_file: bytes, preprocessing: AnyPreprocessing
) -> dict[str, bytes]:
    """The part of a bundle that says nothing about the dataset or the scores."""
    tensors = {f"{net.name}.{name}": each for net in nets for name, each in net.tensors.items()}
    return {
        bundle.ONNX_FILE: onnx_file,
        bundle.WEIGHTS_FILE: safetensors.numpy.save(tensors),
        bundle.PREPROCESSING_FILE: preprocessing.model_dump_json(indent=1).encode(),
    }


def _as_seen_through(preprocessing: AnyPreprocessing, dataset: DatasetInfo) -> DatasetInfo:
    """One that was fitted on other rows may have other classes, inputs and scales."""
    target = preprocessing.target
    own: dict[str, Any] = {"target_spread": target.unit}
    if isinstance(target, ClassTarget):
        own["classes"] = target.classes
    if isinstance(preprocessing, Preprocessing):
        own["input_shape"] = [len(preprocessing.input_names)]
    return dataset.model_copy(update=own)


def _count_parameters(runs: Sequence[FinishedRun]) -> list[int]:
    for run in runs:
        if not run.is_usable:
            raise InvalidInput(
                f"Run {run.id} has no weights: it has not ended, or it kept no epoch. "
                "Wait for it, or leave it out."
            )
    sizes = [run.outcome.parameters for run in runs if run.outcome]
    if sum(sizes) > MOST_PARAMETERS:
        raise InvalidInput(
            f"The model would have {sum(sizes):,} parameters, and one ONNX file holds "
            f"{MOST_PARAMETERS:,}. Use fewer or smaller networks."
        )
    return sizes


def _net(name: str, run: FinishedRun) -> Net:
    if isinstance(run.spec.network, Linear | Mlp):
        return Net(name, run.spec, run.tensors())
    if not (traced := run.read(TRACED_FILE)):
        raise InvalidInput(
            f"Run {run.id} cannot become a model, because its network does not export to ONNX. "
            "The worker's log says why. Its weights can be downloaded, or use another backbone."
        )
    return Net(name, run.spec, run.tensors(), traced)


def _gain(losses: Comparison, runs: Sequence[FinishedRun], dataset: DatasetInfo) -> EnsembleGain:
    shown, best = dataset.as_on_curves, losses.best
    return EnsembleGain(
        loss=shown(losses.ensemble),
        members_mean_loss=shown(losses.members_mean),
        best_run_id=runs[best].id,
        best_member_loss=shown(losses.members[best]),
        loss_on_best_members_rows=shown(losses.ensemble_on_their_rows[best]),
    )


def _warnings(calibration: Calibration, folds: int) -> list[str]:
    if calibration.rows >= _FEW_ROWS:
        return []
    what = "probabilities" if isinstance(calibration, TemperatureCalibration) else "intervals"
    advice = "" if folds > 1 else " An ensemble over folds is calibrated on all the non-test rows."
    rows = calibration.rows
    return [f"The calibration rests on few rows ({rows}), so the {what} are rough.{advice}"]
