"""What the last task of a job is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray

from justright.analysis.held_out import HeldOut
from justright.curve import RunOutcome
from justright.data.info import DatasetInfo
from justright.errors import Cancelled
from justright.models import ModelInfo
from justright.results import JobResult
from justright.spec.runs import RunSpec

WEIGHTS_FILE = "weights.safetensors"
HELD_OUT_FILE = "held_out.safetensors"
TRACED_FILE = "traced.onnx"  # of a torch module only: its structure, or empty if that has none


@dataclass(frozen=True)
class FinishedRun:
    id: str
    spec: RunSpec
    outcome: RunOutcome | None  # None if its pack failed
    read: Callable[[str], bytes]  # one of its files, by name

    @property
    def is_usable(self) -> bool:
        """Whether it kept an epoch, and so has files."""
        return self.outcome is not None and self.outcome.best is not None

    def tensors(self) -> dict[str, NDArray[Any]]:
        return safetensors.numpy.load(self.read(WEIGHTS_FILE))

    def held_out(self) -> HeldOut:
        return HeldOut.from_bytes(self.read(HELD_OUT_FILE))


@dataclass(frozen=True)
class JobRuns:
    """A job's runs, in the order of its plan, and the dataset that they were trained on."""

    dataset: DatasetInfo
    dataset_folder: Path
    runs: Sequence[FinishedRun]


@dataclass(frozen=True)
class Delivered:
    info: ModelInfo
    files: Mapping[str, bytes]  # the bundle, by name


class CancelledWithModel(Cancelled):
    """The job has no result, and this is the best model that it had so far."""

    def __init__(self, model: Delivered) -> None:
        self.model = model


@dataclass(frozen=True)
class Finished:
    result: JobResult
    # The runs that make the job's model, by id, with weights that sum to 1. Empty for no model.
    members: Mapping[str, float] = field(default_factory=dict)
