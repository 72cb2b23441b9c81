"""Check that a job suits its dataset and fits in memory, and split it into packs."""

from collections.abc import Collection
from pathlib import Path

import psutil

from justright.certify.recipes import first_run
from justright.data.info import DatasetInfo
from justright.errors import InvalidInput
from justright.models import ModelInfo
from justright.pipeline.footprint import footprint
from justright.pipeline.packing import pack_runs
from justright.pipeline.study import study_runs
from justright.spec.certify import CertifyJob
from justright.spec.jobs import AutoJob, TrainJob
from justright.spec.networks import Linear, Mlp, Pretrained
from justright.spec.paths import run_of
from justright.spec.regularizers import Augment, LabelSmoothing
from justright.spec.runs import RunSpec
from justright.spec.study import StudyJob

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def host_memory_bytes() -> int:
    """This host's memory, or the container's limit if that is lower."""
    total = int(psutil.virtual_memory().total)
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    return total if limit == "max" else min(total, int(limit))


def plan_job(
    spec: TrainJob | StudyJob | AutoJob | CertifyJob,
    dataset: DatasetInfo,
    memory_bytes: int,
    backbones: Collection[str] = (),
) -> list[list[RunSpec]]:
    """The job's runs, as one list for each pack."""
    if isinstance(spec, AutoJob):
        _check_fits(RunSpec(), dataset, memory_bytes)
        return [[]]  # one task, which adds runs as it searches
    if isinstance(spec, CertifyJob):
        runs = [first_run(spec, dataset)]
    else:
        runs = study_runs(spec, dataset) if isinstance(spec, StudyJob) else [run_of(spec)]
    for run in runs:
        _check_suits(run, dataset)
        _check_allowed(run, backbones)
        _check_fits(run, dataset, memory_bytes)
    # A certify job trains in the task that finishes it.
    return [] if isinstance(spec, CertifyJob) else pack_runs(runs, dataset, memory_bytes)


def check_compressible(model: ModelInfo) -> None:
    if model.certificate:
        raise InvalidInput(
            f"Model {model.id} is certified, and compressing it would void its certificate. "
            "For a small file with a bound, certify with the method bit_count."
        )
    if model.compressed:
        raise InvalidInput(
            f"Model {model.id} is compressed already. Compress the model that it was made from, "
            f"which job {model.job_id} names."
        )


def _check_suits(run: RunSpec, dataset: DatasetInfo) -> None:
    asked = {type(regularizer) for regularizer in run.regularizers}
    if not dataset.is_images and not isinstance(run.network, Linear | Mlp):
        raise InvalidInput(
            f"The network '{run.network.type}' is for images, and {dataset.name} is a table. "
            "Use 'mlp' or 'linear'."
        )
    if dataset.is_images and run.inputs.bins:
        raise InvalidInput(
            f"inputs.bins is for a table, and {dataset.name} holds images. Leave it at 0."
        )
    if run.rows.folds > 1 and dataset.split_by == "time":
        raise InvalidInput(
            f"{dataset.name} is split by time, and folds would train on rows that are newer than "
            "those they validate on. Leave folds at 1, and use several seeds."
        )
    if run.rows.folds > dataset.most_folds:
        raise InvalidInput(
            f"{dataset.name} has too few different non-test rows or groups for {run.rows.folds} "
            f"folds. Use at most {dataset.most_folds}."
        )
    if Augment in asked and not dataset.is_images:
        raise InvalidInput(
            f"augment shifts and mirrors images, and {dataset.name} is a table. "
            "For a table, try input_noise or mixup."
        )
    if LabelSmoothing in asked and dataset.task == "regression":
        raise InvalidInput(
            f"label_smoothing softens class labels, and {dataset.name} is a regression. "
            "Try mixup or input_noise."
        )


def _check_allowed(run: RunSpec, backbones: Collection[str]) -> None:
    """A worker downloads or opens whatever is named, so only the operator may add a name."""
    if isinstance(run.network, Pretrained) and run.network.backbone not in backbones:
        raise InvalidInput(
            f"The backbone {run.network.backbone!r} is not allowed on this server, which offers "
            f"{', '.join(backbones) or 'none'}. Its operator can add it to JUSTRIGHT_BACKBONES."
        )


def _check_fits(run: RunSpec, dataset: DatasetInfo, memory_bytes: int) -> None:
    size = footprint(run, dataset)
    if size.bytes > memory_bytes:
        raise InvalidInput(
            f"The network is too large for memory: its {size.parameters:,} parameters at a batch "
            f"size of {run.training.batch_size:,} need about {size.bytes / 1e9:,.1f} GB on "
            f"{dataset.name}, and a worker has {memory_bytes / 1e9:,.1f} GB. "
            "Use narrower layers or a smaller batch size."
        )
