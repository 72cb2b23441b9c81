"""Pass what a task trains on to the store, and give it back what earlier attempts stored."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import Engine

from justright.engine.checkpoint import Checkpoints
from justright.pipeline.events import EpochDone, RunDone
from justright.pipeline.finishing import FinishedRun
from justright.pipeline.stages import Reporter
from justright.spec.runs import RunSpec
from justright.store import progress, runs, tasks
from justright.store.artifacts import Artifacts
from justright.store.gathering import opened
from justright.store.progress import NewPoint, RunEnded
from justright.store.splitting import DEATHS_BEFORE_A_SPLIT
from justright.store.tasks import Lease
from justright.worker.checkpoints import PackCheckpoints, TaskCheckpoints
from justright.worker.recorder import Recorder


class ShuttingDown(Exception):
    """The worker was told to stop, so its task goes back to the queue."""


class StoreReporter(Reporter):
    def __init__(
        self,
        engine: Engine,
        artifacts: Artifacts,
        lease: Lease,
        recorder: Recorder,
        is_shutting_down: Callable[[], bool],
    ) -> None:
        self.engine, self.artifacts, self.lease = engine, artifacts, lease
        self._recorder, self._is_shutting_down = recorder, is_shutting_down
        with engine.begin() as tx:
            stored, self.notes, failures = progress.left_for(tx, lease)
            self._earlier = runs.stored_of_task(tx, lease.task_id)
        self.keeps_dying = failures >= DEATHS_BEFORE_A_SPLIT
        self._checkpoints = TaskCheckpoints(artifacts, lease, recorder, stored)

    @property
    def planned(self) -> dict[str, RunSpec]:
        """The runs that the task had when it was claimed, by id."""
        return {run.id: run.spec for run in self._earlier}

    def add_runs(self, runs: Sequence[RunSpec], labels: Sequence[str] = ()) -> list[str]:
        first, self._runs = self._runs, self._runs + len(runs)
        earlier = self._earlier[first : self._runs]
        if [run.spec for run in earlier] == list(runs):
            return [run.id for run in earlier]
        # Other hardware may round its way to other decisions, and then the later runs are void.
        void, self._earlier = self._earlier[first:], self._earlier[:first]
        with self.engine.begin() as tx:
            return tasks.add_runs(tx, self.lease, runs, labels, [run.id for run in void])

    def ended(self, run_ids: Sequence[str]) -> dict[str, FinishedRun]:
        return {
            run.id: opened(run, self.artifacts)
            for run in self._earlier
            if run.id in run_ids and run.outcome
        }

    def checkpoints(self, run_ids: Sequence[str]) -> Checkpoints:
        return PackCheckpoints(self._checkpoints, run_ids)

    def report(self, run_id: str, event: EpochDone | RunDone) -> None:
        if isinstance(event, EpochDone):
            self._recorder.add(NewPoint(run_id, event.point))
            return
        # The trainer takes a shutdown for a cancel. It has saved a checkpoint by now.
        if event.outcome.stop_reason == "cancelled" and self._is_shutting_down():
            raise ShuttingDown
        self._recorder.check()
        paths = {name: f"{self.lease.folder}/{run_id}/{name}" for name in event.files}
        for name, content in event.files.items():
            self.artifacts.write(paths[name], content)
        self._recorder.add(RunEnded(run_id, event.outcome, paths))

    def take_notes(self, notes: Any) -> None:
        with self.engine.begin() as tx:
            tasks.renew(tx, self.lease, notes=notes)
