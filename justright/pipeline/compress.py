"""A compress job, from a model to a small file."""

from dataclasses import replace

import numpy as np

from justright.certificates import DatasetBound
from justright.certify.bit_count import bound_of_file
from justright.compress.goals import Allowance
from justright.compression import CompressedFile, CompressResult
from justright.errors import Cancelled, JobFailed
from justright.models import ModelInfo
from justright.pipeline.coded import deliver_coded
from justright.pipeline.compress_report import report
from justright.pipeline.compress_search import Search
from justright.pipeline.compress_steps import BATCH_SIZE, Compressor, File, Network, retraining
from justright.pipeline.compress_teacher import Teacher, ramps_of
from justright.pipeline.delivery import amended
from justright.pipeline.finishing import CancelledWithModel, Delivered, JobRuns
from justright.pipeline.stages import Stages
from justright.spec.compress import CompressJob
from justright.spec.networks import Linear, Mlp

_RATE = 0.003
# Steps in a stage. A network of torch modules is slow, so its own training sets the pace.
_DENSE_STEPS, _MOST_STEPS, _SHARE_OF_TRAINING = 2500, 1200, 0.25
_FEWEST_DENSE_STEPS, _STEPS_PER_ROW = 300, 2  # few rows teach little, and judge it coarsely
_LABEL_SHARES = {"": 0.0, " and the labels": 0.5}


def compress(
    spec: CompressJob, source: ModelInfo, members: JobRuns, stages: Stages
) -> tuple[CompressResult, Delivered]:
    teacher = Teacher.of(source, members, stages, spec.seed)
    compressor = Compressor(
        stages,
        retraining(teacher.student.spec, spec.seed, _RATE),
        _steps(teacher) * spec.effort,
        teacher.preprocessing,
        teacher.data,
        ramps_of(teacher.student.tensors()),
    )
    original = Network.of(teacher.student, "Original")
    if spec.max_bytes:
        _check_reachable(compressor, original, spec.max_bytes)
    compressor, distilled = _distil(compressor, original, teacher, spec)

    search, allowance = Search(compressor), None
    try:
        if spec.max_bytes:
            search.within_size(distilled, spec.max_bytes)
        else:
            allowance = Allowance.beside(teacher.scores, spec.allowed_loss)
            starts = [original, distilled]
            reachable = allowance.or_beside([compressor.scores_of(each) for each in starts])
            search.within_allowance(starts, reachable)
        chosen = _meeting_the_goal(search, spec, allowance) or min(
            search.files, key=lambda file: (not reachable.admits(file.scores), file.size)
        )
        model, file = _deliver(chosen, source, teacher, stages, with_bound=True)
    except Cancelled:
        if (so_far := _meeting_the_goal(search, spec, allowance)) is None:
            raise
        unstoppable = replace(stages, cancelled=lambda: False)
        model, _ = _deliver(so_far, source, teacher, unstoppable, with_bound=False)
        raise CancelledWithModel(model) from None
    return report(file, source, teacher, search, chosen, allowance), model


def _meeting_the_goal(
    search: Search, spec: CompressJob, allowance: Allowance | None
) -> File | None:
    """The smallest file that scores well enough, or the best one that is small enough."""
    if allowance:
        admitted = [file for file in search.files if allowance.admits(file.scores)]
        return min(admitted, key=lambda file: file.size, default=None)
    fitting = [file for file in search.files if file.size <= (spec.max_bytes or 0)]
    return min(fitting, key=lambda file: file.scores.loss.value, default=None)


def _deliver(
    chosen: File, source: ModelInfo, teacher: Teacher, stages: Stages, with_bound: bool
) -> tuple[Delivered, CompressedFile]:
    model = deliver_coded(stages, chosen.network.run, chosen.content, teacher.data.validation)
    bound: DatasetBound | str = "The job was cancelled before it worked the bound out."
    if with_bound:
        bound = bound_of_file(model.files, stages.dataset_folder, stages.poll)
    file = CompressedFile(
        bytes=chosen.size,
        ratio=4 * source.parameters / chosen.size,
        bound=None if isinstance(bound, str) else bound,
        why_no_bound=bound if isinstance(bound, str) else None,
    )
    return amended(model, compressed=file), file


def _steps(teacher: Teacher) -> float:
    spec, outcome = teacher.student.spec, teacher.student.outcome
    if isinstance(spec.network, Linear | Mlp):
        rows = len(teacher.data.train.y)
        return min(_DENSE_STEPS, max(_STEPS_PER_ROW * rows, _FEWEST_DENSE_STEPS))
    assert outcome, "A model's members have ended"
    trained = outcome.stopped_epoch * outcome.train_rows / min(spec.training.batch_size, BATCH_SIZE)
    return min(_MOST_STEPS, max(trained * _SHARE_OF_TRAINING, 100))


def _check_reachable(compressor: Compressor, network: Network, most_bytes: int) -> None:
    empty = replace(network, tensors={k: np.zeros_like(v) for k, v in network.tensors.items()})
    if (least := len(compressor.encode(empty))) >= most_bytes:
        raise JobFailed(
            f"No file fits in {most_bytes:,} bytes: with no weights at all, the description of "
            f"this model's inputs and outputs takes {least:,}. Allow a larger size."
        )


def _distil(
    compressor: Compressor, start: Network, teacher: Teacher, spec: CompressJob
) -> tuple[Compressor, Network]:
    """Labels help on many rows and overfit few, so the validation rows say whether to use them."""
    whom = f"{teacher.members} networks" if teacher.members > 1 else "the original"
    tried = []
    for suffix, share in _LABEL_SHARES.items():
        taught = replace(compressor, teaching=teacher.teaching(share))
        length = 3 if teacher.members > 1 else 1
        tried.append(
            (taught, taught.retrain(f"Learn from {whom}{suffix}", start.tensors, (), length))
        )
    scores = [compressor.scores_of(network) for _, network in tried]
    if spec.max_bytes is None and spec.allowed_loss is None:
        return tried[np.argmin([each.added_to(teacher.scores) for each in scores])]
    return tried[np.argmin([each.loss.value for each in scores])]
