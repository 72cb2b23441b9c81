"""The original model as a teacher: the network that will learn from it, and what it is taught."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isclose, nan
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from justright.analysis.ensembles import Predicted, combine
from justright.compress.description import compact
from justright.compress.goals import Scores
from justright.compress.tidying import with_digits
from justright.data.arrays import Rows, TrainingData
from justright.data.binning import Ramps
from justright.data.loading import AnyPreprocessing, load_any_preprocessing, load_training_data
from justright.data.preprocessing import NumberTargets, Preprocessing
from justright.data.subsets import with_held_out
from justright.engine.randomness import generator
from justright.errors import JobFailed
from justright.models import ModelInfo
from justright.pipeline.delivery import deliver
from justright.pipeline.finishing import FinishedRun, JobRuns
from justright.pipeline.stages import Stages
from justright.serving.inputs import ModelInputs
from justright.serving.predictor import Predictor

_TAUGHT_ROWS = 40_000  # a smaller table is filled up with rows of our own making
_MOST_TAUGHT_VALUES = 50_000_000
_ROWS_BETWEEN_POLLS = 512
_RAMP_DIGITS = 10


@dataclass(frozen=True)
class Teacher:
    student: FinishedRun  # the member that is made small
    members: int  # how many teach
    preprocessing: AnyPreprocessing  # as the file holds it
    data: TrainingData  # the student's own training and validation rows
    scores: Scores
    x: NDArray[Any]  # the training rows, then any made-up ones
    answers: NDArray[Any]  # (rows, outputs): calibrated probabilities, or standardized values

    @classmethod
    def of(cls, source: ModelInfo, trained: JobRuns, stages: Stages, seed: int) -> Self:
        """Members that trained on the student's validation rows would leak them, and stay out."""
        weights = {member.run_id: member.weight for member in source.members}
        said = _held_out(source, trained)
        losses = {run: said[run].row_losses().mean() for run in weights}
        rows = said[max(weights, key=lambda run: (weights[run], -losses[run]))].rows
        weights = {run: w for run, w in weights.items() if np.array_equal(said[run].rows, rows)}
        student = min((r for r in trained.runs if r.id in weights), key=lambda r: losses[r.id])
        ensemble = combine([said[run] for run in weights], list(weights.values()))

        preprocessing = _compact(load_any_preprocessing(stages.dataset_folder))
        data = with_held_out(load_training_data(stages.dataset_folder, preprocessing), rows)
        x = data.train.x if stages.dataset.is_images else _filled_up(data.train.x, seed)
        files = deliver(trained, weights, source.id, preprocessing=preprocessing).files
        answers = _answers(Predictor(files.__getitem__, source.id), x, preprocessing, stages)
        scores = Scores.of(ensemble, stages.dataset.target_spread)
        return cls(student, len(weights), preprocessing, data, scores, x, answers)

    def teaching(self, label_share: float) -> Rows:
        """The teacher's answers, moved this share of the way to the labels where there are any."""
        y, answers = self.data.train.y, self.answers.copy()
        labelled = answers[: len(y)]
        labelled *= 1 - label_share
        if self.data.classes:
            labelled[np.arange(len(y)), y] += label_share
        else:
            labelled += label_share * y
        return Rows(self.x, answers)


def _held_out(source: ModelInfo, trained: JobRuns) -> dict[str, Predicted]:
    said = {run.id: Predicted.of(run.held_out()) for run in trained.runs if run.is_usable}
    for member in source.members:
        loss = said[member.run_id].row_losses().mean() if member.run_id in said else nan
        if not isclose(trained.dataset.as_on_curves(loss), member.held_out_loss, rel_tol=1e-6):
            raise JobFailed(
                f"Run {member.run_id} was resumed after model {source.id} was made of it. "
                "Compress the model that its job ends with."
            )
    return said


def _compact(preprocessing: AnyPreprocessing) -> AnyPreprocessing:
    """A network of few columns leans on each, and would notice a coarse scale."""
    is_wide = isinstance(preprocessing, Preprocessing) and len(preprocessing.features) > 100
    return compact(preprocessing) if is_wide else compact(preprocessing, input_bits=9)


def _filled_up(x: NDArray[Any], seed: int) -> NDArray[Any]:
    """Add blends of two rows, so that the student follows the teacher between the rows too."""
    count = max(min(_TAUGHT_ROWS, _MOST_TAUGHT_VALUES // x.shape[1]) - len(x), 0)
    rng = generator(seed, "taught rows")
    near, far = x[rng.integers(len(x), size=(2, count))]
    shares = rng.beta(0.3, 1.5, (count, 1)).astype(np.float32) * rng.random(near.shape, np.float32)
    return np.concatenate([x, near + shares * (far - near)])


def _answers(
    predictor: Predictor, x: NDArray[Any], preprocessing: AnyPreprocessing, stages: Stages
) -> NDArray[Any]:
    pieces = []
    for rows in np.array_split(x, len(x) // _ROWS_BETWEEN_POLLS + 1):
        stages.poll()
        pieces.append(predictor.outputs(ModelInputs(len(rows), rows.__getitem__, [])))
    outputs = np.concatenate(pieces)
    if isinstance(target := preprocessing.target, NumberTargets):
        scales = target.scales.values()
        outputs = (outputs - [each.center for each in scales]) / [each.spread for each in scales]
    return outputs.astype(np.float32)


def ramps_of(tensors: Mapping[str, NDArray[Any]]) -> Ramps | None:
    """A run's ramps, with numbers that are cheap to store."""
    if not len(tensors.get("ramps.column", ())):
        return None
    low, slope, mean = (
        with_digits(tensors[f"ramps.{name}"], _RAMP_DIGITS) for name in ("low", "slope", "mean")
    )
    return Ramps(tensors["ramps.column"], low, slope, mean)
