import math
from contextlib import suppress
from functools import partial

import pytest

from justright.errors import Conflict
from justright.spec.runs import RunSpec
from justright.store import events, jobs, progress, sweeping, tasks, workers
from justright.store.tasks import LeaseLost
from justright.worker.heartbeat import Heartbeat
from tests.service.helpers import RESULT, SPEC, WORKER, an_outcome, at_once


def test_job_finishes_only_after_every_pack(queue):
    job_id = queue.submit(packs=[2, 3])
    first, second = queue.claim(job_id), queue.claim(job_id)
    queue.complete_pack(first)
    assert queue.queued(job_id) == []
    queue.complete_pack(second, "diverged")
    assert queue.job(job_id).state == "running"

    queue.finish(job_id)

    job = queue.job(job_id)
    assert (job.state, job.result) == ("succeeded", RESULT)
    assert job.created_at <= job.started_at <= job.finished_at
    assert {run.state for run in job.runs if run.id in queue.run_ids(first)} == {"succeeded"}
    assert {run.state for run in job.runs if run.id in queue.run_ids(second)} == {"diverged"}


def test_job_without_packs_goes_straight_to_its_finish(queue):
    job_id = queue.submit(packs=[])
    queue.finish(job_id)
    assert queue.job(job_id).state == "succeeded"


def test_doubled_delivery_is_claimed_once(queue):
    (task_id,) = queue.queued(queue.submit())
    leases = at_once(*[partial(queue.do, tasks.take, task_id, WORKER.id, 60)] * 6)
    assert sum(lease is not None for lease in leases) == 1
    assert queue.do(tasks.take, "no-such-task", WORKER.id, 60) is None


def test_packs_that_end_together_still_release_the_finish(queue):
    job_id = queue.submit(packs=[1] * 4)
    leases = [queue.claim(job_id) for _ in range(4)]
    at_once(*[partial(queue.complete_pack, lease) for lease in leases])
    assert queue.claim(job_id).kind == "finish"


def test_replaced_worker_can_write_nothing(queue, db):
    job_id = queue.submit()
    stalled = queue.claim(job_id)
    queue.expire_leases()
    sweeping.requeue_expired(db, max_attempts=3)
    successor = queue.claim(job_id)
    before = queue.job(job_id)

    for write in (
        partial(queue.record, stalled, 1),
        partial(queue.complete_pack, stalled),
        partial(queue.do, tasks.complete, stalled),
        partial(queue.do, tasks.fail, stalled, "No."),
        partial(queue.do, tasks.retry, stalled, "No.", 3),
        partial(queue.do, tasks.hand_back, stalled),
    ):
        with pytest.raises(LeaseLost):
            write()

    assert queue.job(job_id) == before
    assert stalled.folder != successor.folder


def test_second_attempt_keeps_the_points_of_the_first_up_to_where_it_ends(queue, db):
    job_id = queue.submit()
    queue.record(queue.claim(job_id), 1, 2, 3, val_loss=9.0)
    queue.expire_leases()
    sweeping.requeue_expired(db, max_attempts=3)
    assert queue.job(job_id).state == "queued"

    queue.record(lease := queue.claim(job_id), 2, 3, 4, val_loss=0.5)

    assert queue.curve(job_id)["val_loss"] == [9, 9, 9, 0.5]
    (run,) = queue.job(job_id).runs
    assert (run.state, run.epoch, run.best_epoch) == ("running", 4, 4)
    queue.do(progress.record, lease, [progress.RunEnded(run.id, an_outcome("cancelled", 2), {})])
    assert (queue.curve(job_id)["epoch"], queue.job(job_id).runs[0].epoch) == ([1, 2], 2)


def test_renewed_lease_is_left_alone(queue, db):
    job_id = queue.submit()
    lease = queue.claim(job_id)
    queue.expire_leases()
    queue.record(lease)
    sweeping.requeue_expired(db, max_attempts=3)
    assert queue.job(job_id).state == "running"


def test_job_that_keeps_killing_its_worker_fails_with_the_cause(queue, db):
    job_id = queue.submit()
    for _ in range(3):
        queue.claim(job_id)
        queue.expire_leases()
        # Several workers sweep at once, and must count one failure between them.
        at_once(*[partial(sweeping.requeue_expired, db, 3)] * 3)

    job = queue.job(job_id)
    assert (job.state, job.runs[0].state) == ("failed", "failed")
    assert "3 attempts" in job.error
    assert "gpu-host stopped answering" in job.error


def lose_worker(queue, job_id):
    lease = queue.claim(job_id)
    queue.expire_leases()
    sweeping.requeue_expired(queue.db, max_attempts=3)
    return lease


def test_only_a_second_death_in_a_row_splits_the_unfinished_runs(queue):
    job_id = queue.submit(packs=[4])
    ended, *unfinished = queue.run_ids(lose_worker(queue, job_id))
    lease = queue.claim(job_id)
    queue.do(progress.record, lease, [progress.RunEnded(ended, an_outcome(), {})])
    queue.do(tasks.hand_back, lease)
    lose_worker(queue, job_id)
    assert queue.queued(job_id) == [lease.task_id]

    lose_worker(queue, job_id)

    halves = [queue.claim(job_id) for _ in range(2)]
    assert sorted(map(queue.run_ids, halves), key=len) == [unfinished[:1], unfinished[1:]]
    for half in halves:
        queue.complete_pack(half)
    queue.finish(job_id)
    assert [run.state for run in queue.job(job_id).runs] == ["succeeded"] * 4


def test_pack_whose_every_run_kills_its_worker_fails_in_the_end(queue):
    job_id, deaths = queue.submit(packs=[4]), 0
    while queue.queued(job_id):
        lose_worker(queue, job_id)
        deaths += 1
    job = queue.job(job_id)
    assert (job.state, deaths, "out of memory" in job.error) == ("failed", 2 + 2 + 4 * 2, True)


def test_handing_back_costs_no_attempt(queue):
    job_id = queue.submit()
    for _ in range(3):
        queue.do(tasks.hand_back, queue.claim(job_id))
    queue.do(tasks.retry, queue.claim(job_id), "It broke.", 2)
    assert queue.job(job_id).state == "queued"


def test_failed_pack_keeps_its_cause_and_loses_its_lease(queue):
    job_id = queue.submit()
    failing = queue.claim(job_id)
    queue.do(tasks.fail, failing, "Bad \0 byte \ud800.")

    assert queue.job(job_id).error == "Bad \ufffd byte \ufffd."
    assert queue.queued(job_id) == []
    with pytest.raises(LeaseLost):
        queue.record(failing, 1)


def test_worker_just_back_from_an_outage_expires_no_lease(queue, db, settings):
    job_id = queue.submit()
    queue.claim(job_id)
    queue.expire_leases()
    Heartbeat(db, settings, WORKER).beat()
    assert queue.job(job_id).state == "running"


def test_only_unanswered_wake_ups_are_resent(queue):
    waiting, running = queue.submit(), queue.submit()
    queue.claim(running)
    assert queue.do(sweeping.take_unanswered, 3600, WORKER.id) == []
    assert queue.do(sweeping.take_unanswered, 0, WORKER.id) == queue.queued(waiting)


def test_silent_worker_no_longer_counts(queue):
    queue.do(workers.beat, WORKER)
    assert queue.do(workers.largest_memory) == 2**33
    queue.silence_workers()
    assert queue.do(workers.largest_memory) is None


def test_batch_written_twice_doubles_nothing(queue):
    job_id = queue.submit()
    lease = queue.claim(job_id)
    queue.record(lease, 1, 2)
    queue.record(lease, 1, 2)
    assert queue.curve(job_id)["epoch"] == [1, 2]


def test_figures_that_are_not_finite_are_stored_as_null(queue):
    job_id = queue.submit()
    queue.record(queue.claim(job_id), 1, val_loss=math.nan, train_loss=math.inf, penalty=1e300)
    curve = queue.curve(job_id)
    assert (curve["val_loss"], curve["train_loss"], curve["penalty"]) == ([None], [None], [1e300])


def test_reader_that_tails_four_writers_misses_no_point(queue):
    job_id = queue.submit(packs=[1] * 4)
    leases = [queue.claim(job_id) for _ in range(4)]

    def write(lease):
        for epoch in range(1, 26):
            queue.record(lease, epoch)
        queue.complete_pack(lease)

    def tail():
        cursor, seen, done = 0, 0, False
        while not done:
            done = bool(queue.queued(job_id))
            until = queue.do(events.heads, [job_id])[job_id].last_event
            seen += len(queue.do(events.points_between, job_id, cursor, until))
            cursor = until
        return seen

    assert at_once(tail, *[partial(write, lease) for lease in leases])[0] == 100


def test_simultaneous_requests_with_one_key_make_one_job(queue):
    made = at_once(*[partial(queue.do, jobs.create, SPEC, [[RunSpec()]], "key")] * 4)
    assert {job.id for job in made} == {job.id for job in queue.do(jobs.list_recent)}
    assert [len(job.runs) for job in made] == [1] * 4
    with pytest.raises(Conflict):
        queue.do(jobs.create, SPEC.model_copy(update={"seed": 1}), [], "key")


def test_queued_job_is_cancelled_at_once(queue):
    job_id = queue.submit()
    (task_id,) = queue.queued(job_id)
    queue.cancel(job_id)

    job = queue.job(job_id)
    assert (job.state, job.runs[0].state) == ("cancelled", "cancelled")
    assert queue.do(tasks.take, task_id, WORKER.id, 60) is None


def test_running_job_is_cancelled_once_its_worker_has_stopped(queue):
    job_id = queue.submit(packs=[1, 1])
    lease = queue.claim(job_id)
    assert queue.record(lease, 1) is False
    queue.cancel(job_id)
    assert (queue.job(job_id).state, queue.queued(job_id)) == ("running", [])

    assert queue.record(lease, 2) is True
    queue.complete_pack(lease, "cancelled")

    job = queue.job(job_id)
    assert (job.state, {run.state for run in job.runs}) == ("cancelled", {"cancelled"})


def test_cancel_does_not_wait_for_a_dead_worker(queue):
    job_id = queue.submit()
    queue.claim(job_id)
    queue.silence_workers()
    queue.cancel(job_id)
    assert queue.job(job_id).state == "cancelled"


def test_cancelled_job_whose_worker_then_dies_is_not_run_again(queue, db):
    job_id = queue.submit()
    queue.claim(job_id)
    queue.cancel(job_id)
    queue.expire_leases()
    sweeping.requeue_expired(db, max_attempts=3)
    assert (queue.job(job_id).state, queue.queued(job_id)) == ("cancelled", [])


def test_cancel_that_races_a_worker_leaves_one_consistent_ending(queue):
    def work(task_id, job_id):
        with suppress(LeaseLost):
            if lease := queue.do(tasks.take, task_id, WORKER.id, 60):
                queue.complete_pack(lease)
                for finishing in queue.queued(job_id):
                    if last := queue.do(tasks.take, finishing, WORKER.id, 60):
                        queue.do(tasks.complete, last, RESULT)

    for _ in range(10):
        job_id = queue.submit()
        queue.do(workers.beat, WORKER)
        at_once(partial(work, *queue.queued(job_id), job_id), partial(queue.cancel, job_id))
        job = queue.job(job_id)
        ending = (job.state, job.cancel_requested, job.result)
        assert ending in [("cancelled", True, None), ("succeeded", False, RESULT)]
        assert job.runs[0].state in ("cancelled", "succeeded")


def test_finished_job_ignores_a_cancel(queue):
    job_id = queue.submit(packs=[])
    queue.finish(job_id)
    before = queue.job(job_id)
    queue.cancel(job_id)
    assert queue.job(job_id) == before


def test_workers_that_wake_together_do_not_fight_over_one_task(queue, monkeypatch):
    monkeypatch.setattr(tasks, "_TRIED_AT_ONCE", 1)
    queue.submit(packs=[1] * 6)
    leases = at_once(*[partial(queue.do, tasks.claim, "", WORKER.id, 60)] * 6)
    assert len({lease.task_id for lease in leases}) == 6


def test_worker_sweeps_again_only_when_a_lease_can_have_run_out(queue, db, settings, monkeypatch):
    sweeps = []
    monkeypatch.setattr(sweeping, "requeue_expired", lambda *_: sweeps.append(True))
    queue.claim(queue.submit())
    for expected in (1, 4):
        heartbeat = Heartbeat(db, settings, WORKER)
        heartbeat._steady_seconds = 60
        monkeypatch.setattr("justright.worker.heartbeat._GRACE_SECONDS", 60)
        for _ in range(3):
            heartbeat.beat()
        assert len(sweeps) == expected
        queue.expire_leases()
