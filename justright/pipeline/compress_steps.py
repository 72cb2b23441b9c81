"""The steps that make a network small. Each is one stage of training, and gives a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from justright.analysis.ensembles import Predicted
from justright.analysis.held_out import HeldOut
from justright.compress.file import CodedModel, Coder, encode
from justright.compress.goals import Scores
from justright.compress.tidying import Tensors, drop_dead_units, drop_unread_ramps, on_grid
from justright.compression import FileScore
from justright.data.arrays import Rows, TrainingData
from justright.data.binning import Ramps
from justright.data.loading import AnyPreprocessing
from justright.data.wording import counted
from justright.engine.compression.pruning import GradualPruning
from justright.engine.compression.quantizing import EntropyPenalty
from justright.engine.compression.sharing import SharedValues
from justright.engine.procedure import MakeHooks, Procedure
from justright.errors import JobFailed
from justright.pipeline.coded import outputs_of
from justright.pipeline.finishing import FinishedRun
from justright.pipeline.stages import Stages
from justright.spec.networks import Linear, Mlp
from justright.spec.paths import with_values
from justright.spec.regularizers import Augment, WeightDecay
from justright.spec.runs import RunSpec, Training

SHARED_VALUES = 32
BATCH_SIZE = 128
FEWEST_WEIGHTS = 4  # where any search stops pruning
_LINEAR_RATE = 0.01
_DECAY = 0.03
_POINTS_PER_STAGE = 6
_CENTROID_RATE = 0.1  # a centroid moves all its weights at once


def retraining(student: RunSpec, seed: int, rate: float) -> RunSpec:
    """The lack of room regularizes enough. Only augmentation is carried over."""
    network = student.network
    if isinstance(network, Mlp):
        network = network.model_copy(update={"input_scale": False})
    is_dense = isinstance(network, Linear | Mlp)
    training = Training(
        learning_rate=_LINEAR_RATE if isinstance(network, Linear) else rate,
        schedule="cosine",
        batch_size=BATCH_SIZE if is_dense else min(student.training.batch_size, BATCH_SIZE),
        precision=student.training.precision,
    )
    augment = [each for each in student.regularizers if isinstance(each, Augment)]
    regularizers = (*augment, WeightDecay(strength=_DECAY))
    return RunSpec(seed=seed, network=network, training=training, regularizers=regularizers)


@dataclass(frozen=True, eq=False)
class Network:
    """A network on its way to a file."""

    run: FinishedRun
    tensors: Tensors

    @classmethod
    def of(cls, run: FinishedRun, label: str) -> "Network":
        """Without its ramps, and with its input scale folded into the weights."""
        if not run.is_usable:
            raise JobFailed(f"Training diverged in the stage '{label}'. Try another seed.")
        tensors = {k: each for k, each in run.tensors().items() if not k.startswith("ramps.")}
        if "input_scale" in tensors:
            tensors["layers.0.weight"] = tensors["layers.0.weight"] * tensors.pop("input_scale")
        return cls(run, drop_dead_units(run.spec.network, tensors))

    @property
    def weight_names(self) -> list[str]:
        return [name for name, tensor in self.tensors.items() if tensor.ndim > 1]

    @property
    def weights(self) -> int:
        """How many are not zero."""
        return sum(int(np.count_nonzero(self.tensors[name])) for name in self.weight_names)

    def with_rounded_weights(self, share: float) -> "Network":
        return replace(self, tensors=on_grid(self.tensors, self.weight_names, share))

    def with_rounded_biases(self, share: float) -> "Network":
        names = [name for name in self.tensors if name not in self.weight_names]
        return replace(self, tensors=on_grid(self.tensors, names, share))


@dataclass(frozen=True, eq=False)
class File:
    label: str
    network: Network
    content: bytes
    scores: Scores  # of the model that is decoded from it

    @property
    def size(self) -> int:
        return len(self.content)

    def described(self) -> FileScore:
        return FileScore(
            label=self.label,
            bytes=self.size,
            val_error=self.scores.error.value,
            val_loss=self.scores.loss.value,
            weights=self.network.weights,
        )


@dataclass(frozen=True)
class Compressor:
    stages: Stages
    recipe: RunSpec  # each stage's run, but for its length and seed
    steps: float  # of training, in a stage of length 1
    preprocessing: AnyPreprocessing
    data: TrainingData
    ramps: Ramps | None = None
    teaching: Rows | None = None

    @cached_property
    def _with_ramps(self) -> tuple[TrainingData, Rows | None]:
        if not self.ramps:
            return self.data, self.teaching
        return self.ramps.extend(self.data), self.teaching and self.ramps.added_to(self.teaching)

    def retrain(
        self,
        label: str,
        tensors: Mapping[str, NDArray[Any]],
        hooks: Sequence[MakeHooks] = (),
        length: float = 1,
        rate_factor: float = 1,
    ) -> Network:
        data, teaching = self._with_ramps
        training = self.recipe.training
        batches = ceil(len((teaching or data.train).y) / training.batch_size)
        epochs = max(1, round(self.steps * length / batches))
        values = {
            "training.max_epochs": epochs,
            "training.learning_rate": training.learning_rate * rate_factor,
            "training.score_every": ceil(epochs / _POINTS_PER_STAGE),
            "early_stopping.patience": epochs,
        }
        procedure = Procedure(
            stops_early=False,
            initial={name: torch.from_numpy(each) for name, each in tensors.items()},
            teaching=teaching,
            hooks=hooks,
        )
        [run] = self.stages.train({label: with_values(self.recipe, values)}, data, procedure)
        return Network.of(run, label)

    def prune(self, network: Network, keep: int) -> Network:
        label = f"Prune to {counted(keep, 'weight')}"
        return self.retrain(label, network.tensors, [partial(GradualPruning, keep=keep)])

    def share_values(self, network: Network) -> Network:
        hooks = [partial(SharedValues, values=SHARED_VALUES)]
        label = f"Share {SHARED_VALUES} values"
        return self.retrain(label, network.tensors, hooks, 0.5, _CENTROID_RATE)

    def penalize_entropy(
        self, network: Network, keep: int, coarseness: float, nats_per_bit: float, note: str = ""
    ) -> Network:
        hooks: list[MakeHooks] = [
            partial(EntropyPenalty, coarseness=coarseness, nats_per_bit=nats_per_bit),
            partial(GradualPruning, keep=keep),
        ]
        label = f"Entropy penalty, {counted(keep, 'weight')}{note}"
        return self.retrain(label, network.tensors, hooks)

    def scores_of(self, network: Network) -> Scores:
        """As it was trained, before any rounding."""
        return Scores.of(Predicted.of(network.run.held_out()), self.data.target_scale)

    def training_units(self, scores: Scores) -> float:
        """The loss as training sees it: log loss, or half the standardized squared error."""
        loss = scores.loss.value
        return loss if scores.has_classes else (loss / self.data.target_scale) ** 2 / 2

    def encode(self, network: Network, coder: Coder = "range") -> bytes:
        self.stages.poll()
        tensors = network.tensors
        if self.ramps:
            tensors = drop_unread_ramps(tensors | self.ramps.tensors())
        return encode(CodedModel(self.recipe.network, tensors, self.preprocessing), coder)

    def write(self, label: str, network: Network, coder: Coder = "range") -> File:
        content, validation = self.encode(network, coder), self.data.validation
        outputs = outputs_of(content, validation.x, self.stages.poll)
        predicted = Predicted.of(HeldOut(np.arange(len(outputs)), outputs, validation.y))
        return File(label, network, content, Scores.of(predicted, self.data.target_scale))

    def recoded(self, label: str, file: File, coder: Coder) -> File:
        """Coding loses nothing, so the scores stand."""
        return replace(file, label=label, content=self.encode(file.network, coder))
