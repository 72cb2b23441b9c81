"""Carry out one task, from the claim to whichever way it ends."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Engine
from sqlalchemy.exc import OperationalError

from justright.dispatch import Dispatcher
from justright.errors import Cancelled, JustrightError, NotFound, OutOfMemory, is_disk_full
from justright.pipeline.training import Machine
from justright.redaction import hide_secrets
from justright.settings import Settings
from justright.store import lifecycle, splitting, tasks, tidying
from justright.store.artifacts import Artifacts
from justright.store.salvage import best_so_far
from justright.store.tasks import Lease, LeaseLost
from justright.worker.attempt_log import logged_attempt
from justright.worker.recorder import Recorder
from justright.worker.reporter import ShuttingDown, StoreReporter
from justright.worker.work import Ending, finish, train

logger = logging.getLogger(__name__)

_CAUSE_LENGTH = 300
_MOST_QUEUED_BY_A_FAILURE = 2  # the halves of a pack
_DISK_FULL = (
    "The disk is full, so the work could not be stored. Free some space, and resume the job."
)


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
    lease: Lease | None = None
    polls: int = 0  # how often tasks have asked whether to stop

    def run(self, task_id: str) -> None:
        """Answer one wake-up. If the task cannot be claimed, nothing happens."""
        self.idle_since = None
        try:
            self.lease = lease = self._claim(task_id)
            if lease is None:
                return
            with logged_attempt(self.engine, lease):
                self._attempt(lease)
            with self.engine.begin() as tx:
                finishing = tasks.queued_of_job(tx, lease.job_id, kind="finish")
            # Straight on, so that nobody waits for the broker between training and the result.
            if lease.kind == "pack" and finishing:
                self.run(finishing[0])
        except OperationalError as error:
            logger.warning("The database is away. A sweep will find the task: %s", error.orig)
        finally:
            self.lease, self.idle_since = None, time.monotonic()

    def _claim(self, task_id: str) -> Lease | None:
        if self.shutting_down:
            return None
        with self.engine.begin() as tx:
            return tasks.claim(tx, task_id, self.worker_id, self.settings.lease_seconds)

    def _attempt(self, lease: Lease) -> None:
        try:
            try:
                with Recorder(self.engine, lease) as recorder:
                    ending = self._work(lease, recorder)
                self._complete(lease, ending)
            except LeaseLost:
                raise
            except Exception as error:
                self._give_up(lease, error)
        except (LeaseLost, NotFound):
            logger.warning("Job %s ended or went to another worker meanwhile", lease.job_id)
            tidying.discard_if_deleted(self.engine, self.artifacts, lease.job_id)

    def _give_up(self, lease: Lease, error: Exception) -> None:
        with self.engine.begin() as tx:
            if isinstance(error, ShuttingDown):
                tasks.hand_back(tx, lease)
            elif isinstance(error, OutOfMemory) and splitting.split(tx, lease):
                logger.warning("Job %s ran out of memory, so its pack is split", lease.job_id)
            elif isinstance(error, JustrightError):
                tasks.fail(tx, lease, hide_secrets(str(error), self.settings))
            elif is_disk_full(error):
                logger.error("Job %s found the disk full: %s", lease.job_id, error)
                # The whole job, since one that succeeds without some runs cannot be resumed.
                tasks.renew(tx, lease)
                lifecycle.end(tx, lease.job_id, "failed", error=_DISK_FULL)
            else:
                logger.error(
                    "Job %s: attempt %d broke", lease.job_id, lease.attempt, exc_info=error
                )
                cause = _describe(error, self.settings)
                tasks.retry(tx, lease, cause, self.settings.max_attempts)
            queued = tasks.queued_of_job(tx, lease.job_id)
        self.dispatcher.wake(queued[:_MOST_QUEUED_BY_A_FAILURE])

    def _work(self, lease: Lease, recorder: Recorder) -> Ending:
        def must_stop() -> bool:
            self.polls += 1
            return recorder.should_stop or self.shutting_down

        reporter = StoreReporter(
            self.engine, self.artifacts, lease, recorder, lambda: self.shutting_down
        )
        ending = Ending()  # completing a job that was asked to stop ends it as cancelled
        with suppress(Cancelled):
            if lease.kind == "finish":
                ending = finish(reporter, self.machine, must_stop)
            else:
                train(reporter, self.machine, must_stop)
        if self.shutting_down and not ending.result:
            raise ShuttingDown
        return ending

    def _complete(self, lease: Lease, ending: Ending) -> None:
        result, model = ending
        with self.engine.begin() as tx:
            is_cancelled = tasks.renew(tx, lease)
        if is_cancelled and not model:
            with Recorder(self.engine, lease):  # an export may take longer than a lease
                model = best_so_far(self.engine, self.artifacts, lease.job_id)
        with self.engine.begin() as tx:
            is_done = tasks.complete(tx, lease, result, model)
        if is_done:
            is_last = lease.kind == "finish"
            self.artifacts.discard(
                lease.job_checkpoint_folder if is_last else lease.checkpoint_folder
            )


def _describe(error: Exception, settings: Settings) -> str:
    message = hide_secrets(str(error), settings).partition("\n")[0][:_CAUSE_LENGTH]
    return f"It raised {type(error).__name__}: {message}"
