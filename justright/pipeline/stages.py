"""Train packs for a job, each from where an earlier attempt left it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from justright.data.arrays import TrainingData
from justright.data.info import DatasetInfo
from justright.engine.checkpoint import NO_CHECKPOINTS, Checkpoints
from justright.engine.procedure import PLAIN, Procedure
from justright.errors import Cancelled, OutOfMemory
from justright.pipeline.events import EpochDone, RunDone
from justright.pipeline.finishing import FinishedRun
from justright.pipeline.packing import halves
from justright.pipeline.training import Machine, train_on
from justright.spec.runs import RunSpec


class Reporter:
    """Takes what a task trains, and gives it back to the next attempt. This one keeps nothing."""

    _runs = 0
    notes: Any = None  # the last that any attempt took
    keeps_dying = False  # the last attempts made no progress, perhaps for lack of memory

    def add_runs(self, runs: Sequence[RunSpec], labels: Sequence[str] = ()) -> list[str]:
        """For a task that plans as it goes. Runs that it added before get their old ids."""
        self._runs += len(runs)
        return [f"run{place}" for place in range(self._runs - len(runs), self._runs)]

    def ended(self, run_ids: Sequence[str]) -> dict[str, FinishedRun]:
        """Those that an earlier attempt trained to their end."""
        return {}

    def checkpoints(self, run_ids: Sequence[str]) -> Checkpoints:
        return NO_CHECKPOINTS

    def report(self, run_id: str, event: EpochDone | RunDone) -> None:
        pass

    def take_notes(self, notes: Any) -> None:
        """JSON of the decisions that the next attempt could not make again."""


@dataclass(frozen=True)
class Stages:
    """A job that resumes is run again from its start, and gets its finished stages at once.

    So it must decide only from its spec, its stages' results and its notes.
    """

    dataset: DatasetInfo
    dataset_folder: Path
    machine: Machine
    reporter: Reporter = field(default_factory=Reporter)
    cancelled: Callable[[], bool] = lambda: False
    job_id: str | None = None
    model_id: str = "model"  # of the model that the job will deliver

    def poll(self) -> None:
        if self.cancelled():
            raise Cancelled

    def train(
        self, runs: Mapping[str, RunSpec], data: TrainingData, procedure: Procedure = PLAIN
    ) -> list[FinishedRun]:
        """Add the next stage, whose runs are given by label. They get no traced structure."""
        self.poll()
        specs = list(runs.values())
        by_id = dict(zip(self.reporter.add_runs(specs, list(runs)), specs, strict=True))
        ends = self.train_pack(by_id, data, procedure, traces=False)
        self.poll()
        return ends

    def train_pack(
        self,
        runs: Mapping[str, RunSpec],
        data: TrainingData,
        procedure: Procedure = PLAIN,
        traces: bool = True,
    ) -> list[FinishedRun]:
        """Train runs that the job has, given by id. When it is cancelled, they end as cancelled."""
        ends = self.reporter.ended(list(runs))
        if len(ends) < len(runs):
            self._train_into(ends, runs, data, procedure, traces)
        return [ends[run_id] for run_id in runs]

    def train_in_memory(self, runs: Mapping[str, RunSpec], data: TrainingData) -> list[FinishedRun]:
        """As a pack if that fits, and else in halves. For a task that the queue cannot split."""
        ends = self.reporter.ended(list(runs))
        packs: list[Sequence[str]] = [list(runs)]
        if self.reporter.keeps_dying:
            packs = [[run_id] for run_id in runs]
        while packs:
            if set(pack := packs.pop(0)) <= set(ends):
                continue
            try:
                self._train_into(ends, {run_id: runs[run_id] for run_id in pack}, data)
            except OutOfMemory:
                if len(pack) == 1:
                    raise
                packs += halves([run_id for run_id in pack if run_id not in ends])
        return [ends[run_id] for run_id in runs]

    def _train_into(
        self,
        ends: dict[str, FinishedRun],
        runs: Mapping[str, RunSpec],
        data: TrainingData,
        procedure: Procedure = PLAIN,
        traces: bool = True,
    ) -> None:
        run_ids, specs = list(runs), list(runs.values())
        checkpoints = self.reporter.checkpoints(run_ids)
        events = train_on(specs, data, self.machine, self.cancelled, procedure, traces, checkpoints)
        for event in events:
            # One that ended after the checkpoint trains again, for the others' rounding.
            if (run_id := run_ids[event.member]) in ends:
                continue
            self.reporter.report(run_id, event)
            if isinstance(event, RunDone):
                read = event.files.__getitem__
                ends[run_id] = FinishedRun(run_id, runs[run_id], event.outcome, read)
