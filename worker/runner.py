"""Carry out one task, from the claim to whichever way it ends."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Engine

from justright.dispatch import Dispatcher
from justright.errors import Cancelled, JustrightError
from justright.pipeline.auto import search
from justright.pipeline.events import EpochDone, RunDone, RunsAdded
from justright.pipeline.training import Machine, train_pack
from justright.settings import Settings
from justright.spec.jobs import AutoJob
from justright.store import datasets, jobs, runs, tasks
from justright.store.artifacts import Artifacts
from justright.store.tasks import Lease, LeaseLost
from justright.worker.finisher import Ending, finish
from justright.worker.recorder import Recorder
from justright.worker.reporter import StoreReporter

logger = logging.getLogger(__name__)

_CAUSE_LENGTH = 300


class _ShuttingDown(Exception):
    """The worker was told to stop, so its task goes back to the queue."""


@dataclass
class Runner:
    settings: Settings
    engine: Engine
    artifacts: Artifacts
    dispatcher: Dispatcher
    machine: Machine
    worker_id: str
    shutting_down: bool = False
    idle_since: float | None = field(default_factory=time.monotonic)

    def run(self, task_id: str) -> None:
        """Answer one wake-up. If the task cannot be claimed, nothing happens."""
        self.idle_since = None
        try:
            lease = self._claim(task_id)
            if lease is None:
                return
            self._attempt(lease)
            with self.engine.begin() as tx:
                finishing = tasks.queued_of_job(tx, lease.job_id, kind="finish")
            # Straight on, so that nobody waits for the broker between training and the result.
            if lease.kind == "pack" and finishing:
                self.run(finishing[0])
        finally:
            self.idle_since = time.monotonic()

    def _claim(self, task_id: str) -> Lease | None:
        if self.shutting_down:
            return None
        with self.engine.begin() as tx:
            return tasks.claim(tx, task_id, self.worker_id, self.settings.lease_seconds)

    def _attempt(self, lease: Lease) -> None:
        logger.info("Job %s: %s task, attempt %d", lease.job_id, lease.kind, lease.attempt)
        try:
            try:
                with Recorder(self.engine, lease) as recorder:
                    ending = self._work(lease, recorder)
                with self.engine.begin() as tx:
                    tasks.complete(tx, lease, *ending)
            except LeaseLost:
                raise
            except Exception as error:
                self._give_up(lease, error)
        except LeaseLost:
            logger.warning("Job %s ended or went to another worker meanwhile", lease.job_id)

    def _give_up(self, lease: Lease, error: Exception) -> None:
        with self.engine.begin() as tx:
            if isinstance(error, JustrightError):
                tasks.fail(tx, lease, str(error))
                return
            if isinstance(error, _ShuttingDown):
                tasks.hand_back(tx, lease)
            else:
                logger.error(
                    "Job %s: attempt %d broke", lease.job_id, lease.attempt, exc_info=error
                )
                tasks.retry(tx, lease, _describe(error), self.settings.max_attempts)
        self.dispatcher.wake([lease.task_id])

    def _work(self, lease: Lease, recorder: Recorder) -> Ending:
        if lease.attempt > 1:
            self.artifacts.discard(lease.folder(lease.attempt - 1))
        if lease.kind == "finish":
            return self._finish(lease, recorder)
        self._train(lease, recorder)
        return Ending()

    def _must_stop(self, recorder: Recorder) -> bool:
        return recorder.should_stop or self.shutting_down

    def _train(self, lease: Lease, recorder: Recorder) -> None:
        began = time.monotonic()
        with self.engine.begin() as tx:
            members, job = runs.specs_of_task(tx, lease.task_id), jobs.get(tx, lease.job_id)
            assert job.dataset_id, "Only a job with a dataset has packs"
            stored_at = datasets.folder_of(tx, job.dataset_id)
        folder, must_stop = (
            self.artifacts.local_folder(stored_at),
            partial(self._must_stop, recorder),
        )
        events: Iterator[RunsAdded | EpochDone | RunDone]
        if isinstance(job.spec, AutoJob):
            events = search(job.spec, folder, self.machine, must_stop, began)
        else:
            events = train_pack(list(members.values()), folder, self.machine, cancelled=must_stop)
        run_ids, reporter = list(members), self._reporter(lease, recorder)
        for event in events:
            if self.shutting_down:
                break
            if isinstance(event, RunsAdded):
                run_ids += reporter.add_runs(event.runs)
            else:
                reporter.report(run_ids[event.member], event)
        if self.shutting_down:
            raise _ShuttingDown

    def _reporter(self, lease: Lease, recorder: Recorder) -> StoreReporter:
        return StoreReporter(
            self.engine, self.artifacts, lease, recorder, lambda: self.shutting_down
        )

    def _finish(self, lease: Lease, recorder: Recorder) -> Ending:
        try:
            return finish(
                self._reporter(lease, recorder), self.machine, lambda: self._must_stop(recorder)
            )
        except Cancelled:
            if self.shutting_down:
                raise _ShuttingDown from None
            return Ending()  # completing a job that was asked to stop ends it as cancelled


def _describe(error: Exception) -> str:
    message = str(error).partition("\n")[0][:_CAUSE_LENGTH]
    return f"It raised {type(error).__name__}: {message}"
