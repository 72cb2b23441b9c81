"""The worker's handling of a task, with a scripted trainer in place of the real one."""

import pytest
from sqlalchemy.exc import OperationalError

from justright.dispatch import Dispatcher
from justright.errors import JobFailed
from justright.pipeline.events import EpochDone, RunDone
from justright.pipeline.finish import finish_job
from justright.pipeline.finishing import Finished
from justright.pipeline.training import Machine
from justright.store import progress, runs, sweeping, workers
from justright.store.artifacts import Artifacts
from justright.worker import work
from justright.worker.runner import Runner
from tests.service.helpers import WORKER, a_point, an_outcome, sqlite_only
from tests.support.waiting import wait_until

pytestmark = sqlite_only


@pytest.fixture
def runner(settings, db, queue, monkeypatch):
    # A scripted run has no weights to make a model of.
    monkeypatch.setattr("justright.worker.runner.best_so_far", lambda *_: None)
    monkeypatch.setattr(work, "load_training_data", lambda _: None)
    monkeypatch.setattr(work, "finish_job", lambda *given: Finished(finish_job(*given).result))
    queue.do(workers.beat, WORKER)
    machine = Machine("cpu", 1, 2**30)
    return Runner(settings, db, Artifacts(settings), Dispatcher(settings), machine, WORKER.id)


@pytest.fixture
def train(runner, queue, monkeypatch):
    """Deliver a job's queued task, to be trained by script(cancelled)."""

    def deliver(job_id, script):
        monkeypatch.setattr("justright.pipeline.stages.train_on", lambda *given: script(given[3]))
        runner.run(queue.queued(job_id)[0])
        return queue.job(job_id)

    return deliver


def healthy(cancelled):
    yield from (EpochDone(0, a_point(epoch)) for epoch in range(1, 3001))
    yield RunDone(0, an_outcome(stopped_epoch=3000), {"weights": b"kept"})


def test_one_delivery_stores_every_point_and_finishes_the_job(queue, train, runner):
    job = train(queue.submit(), healthy)
    assert job.state == "succeeded"
    assert queue.curve(job.id)["epoch"] == list(range(1, 3001))
    path = queue.do(runs.file_path, job.runs[0].id, "weights")
    assert runner.artifacts.read(path) == b"kept"


def test_job_that_cannot_succeed_fails_without_a_retry(queue, train):
    def hopeless(cancelled):
        raise JobFailed("Too few rows.")

    job = train(queue.submit(), hopeless)
    assert (job.state, job.error) == ("failed", "Too few rows.")


def test_cause_that_quotes_a_library_holds_no_secret(queue, train):
    def refused(cancelled):
        raise JobFailed("No backbone: http://ada:hunter22@proxy refused.")

    assert train(queue.submit(), refused).error == "No backbone: http://ada:***@proxy refused."


def test_crash_is_retried_and_then_fails_with_the_cause(queue, train):
    def crashing(cancelled):
        yield EpochDone(0, a_point(1))
        raise RuntimeError("CUDA error: launch failure\nA long trace.")

    job_id = queue.submit()
    assert [train(job_id, crashing).state for _ in range(3)] == ["queued", "queued", "failed"]
    assert queue.job(job_id).error.endswith("RuntimeError: CUDA error: launch failure")


def test_retry_does_not_train_a_pack_that_had_ended(queue, train, settings):
    def crashing_late(cancelled):
        yield RunDone(0, an_outcome(), {"weights": b"first"})
        raise RuntimeError

    job_id = queue.submit()
    train(job_id, crashing_late)
    train(job_id, healthy)
    assert [path.read_bytes() for path in settings.home.rglob("weights")] == [b"first"]


def test_cancel_reaches_a_trainer_in_the_middle_of_an_epoch(queue, train):
    job_id = queue.submit()

    def endless_epoch(cancelled):
        queue.cancel(job_id)
        wait_until(cancelled, "the cancel")
        yield RunDone(0, an_outcome("cancelled"), {})

    job = train(job_id, endless_epoch)
    assert (job.state, job.runs[0].outcome.stop_reason) == ("cancelled", "cancelled")


def test_worker_that_lost_its_lease_stops_and_writes_nothing(queue, train, db):
    job_id = queue.submit()

    def replace_this_worker():
        queue.expire_leases()
        sweeping.requeue_expired(db, max_attempts=3)
        return queue.queued(job_id) and queue.claim(job_id)

    def frozen(cancelled):
        wait_until(replace_this_worker, "another attempt")
        wait_until(cancelled, "the trainer to be stopped")
        yield EpochDone(0, a_point(1))
        yield RunDone(0, an_outcome("cancelled"), {})

    job = train(job_id, frozen)
    assert (job.state, job.runs[0].state, job.runs[0].epoch) == ("running", "running", 0)


def test_shutdown_hands_the_task_back_instead_of_cancelling_it(queue, train, runner):
    def interrupted(cancelled):
        runner.shutting_down = True
        assert cancelled()
        yield RunDone(0, an_outcome("cancelled"), {})

    job = train(queue.submit(), interrupted)
    assert (job.state, job.runs[0].state, job.runs[0].outcome) == ("queued", "queued", None)


def test_short_outage_of_the_database_loses_no_point(queue, train, monkeypatch):
    record, outages = progress.record, [OperationalError("", {}, OSError("gone"))]

    def flaky(tx, lease, batch):
        if batch and outages:
            raise outages.pop()
        return record(tx, lease, batch)

    monkeypatch.setattr(progress, "record", flaky)
    job = train(queue.submit(), healthy)
    assert (job.state, len(queue.curve(job.id)["epoch"]), outages) == ("succeeded", 3000, [])
