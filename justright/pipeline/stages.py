"""Train one stage after another, for a job in which each stage depends on the last."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from justright.data.arrays import TrainingData
from justright.data.info import DatasetInfo
from justright.engine.procedure import PLAIN, Procedure
from justright.errors import Cancelled
from justright.pipeline.events import EpochDone, RunDone
from justright.pipeline.finishing import FinishedRun
from justright.pipeline.training import Machine, train_on
from justright.spec.runs import RunSpec


class Reporter(Protocol):
    def add_runs(self, runs: Sequence[RunSpec], labels: Sequence[str]) -> list[str]:
        """Returns their ids."""

    def report(self, run_id: str, event: EpochDone | RunDone) -> None: ...


@dataclass
class Unreported:
    """For a job that runs outside the service."""

    labels: list[str] = field(default_factory=list)

    def add_runs(self, runs: Sequence[RunSpec], labels: Sequence[str]) -> list[str]:
        self.labels += labels
        return [f"run{place}" for place in range(len(self.labels) - len(runs), len(self.labels))]

    def report(self, run_id: str, event: EpochDone | RunDone) -> None:
        pass


@dataclass(frozen=True)
class Stages:
    """Such a job must decide only from its spec and its stages' results, never from the clock."""

    dataset: DatasetInfo
    dataset_folder: Path
    machine: Machine
    reporter: Reporter = field(default_factory=Unreported)
    cancelled: Callable[[], bool] = lambda: False
    job_id: str | None = None
    model_id: str = "model"  # of the model that the job will deliver

    def poll(self) -> None:
        if self.cancelled():
            raise Cancelled

    def train(
        self, runs: Mapping[str, RunSpec], data: TrainingData, procedure: Procedure = PLAIN
    ) -> list[FinishedRun]:
        """Train one pack, whose runs are given by label. They get no traced structure."""
        self.poll()
        specs = list(runs.values())
        run_ids = self.reporter.add_runs(specs, list(runs))
        ends = {}
        for event in train_on(specs, data, self.machine, self.cancelled, procedure, traces=False):
            self.reporter.report(run_ids[event.member], event)
            if isinstance(event, RunDone):
                ends[event.member] = event
        self.poll()
        return [
            FinishedRun(run_id, specs[place], ends[place].outcome, ends[place].files.__getitem__)
            for place, run_id in enumerate(run_ids)
        ]
