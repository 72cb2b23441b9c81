"""Pass what a task trains on to the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import Engine

from justright.pipeline.events import EpochDone, RunDone
from justright.spec.runs import RunSpec
from justright.store import tasks
from justright.store.artifacts import Artifacts
from justright.store.progress import NewPoint, RunEnded
from justright.store.tasks import Lease
from justright.worker.recorder import Recorder


@dataclass(frozen=True)
class StoreReporter:
    engine: Engine
    artifacts: Artifacts
    lease: Lease
    recorder: Recorder
    # The trainer takes a shutdown for a cancel, so what it says then is not recorded.
    is_shutting_down: Callable[[], bool]

    def add_runs(self, runs: Sequence[RunSpec], labels: Sequence[str] = ()) -> list[str]:
        with self.engine.begin() as tx:
            return tasks.add_runs(tx, self.lease, runs, labels)

    def report(self, run_id: str, event: EpochDone | RunDone) -> None:
        if self.is_shutting_down():
            return
        if isinstance(event, EpochDone):
            self.recorder.add(NewPoint(run_id, event.point))
            return
        paths = {name: f"{self.lease.folder()}/{run_id}/{name}" for name in event.files}
        for name, content in event.files.items():
            self.artifacts.write(paths[name], content)
        self.recorder.add(RunEnded(run_id, event.outcome, paths))
