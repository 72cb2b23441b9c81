"""The queue: claim a task, hold its lease, and give it up in one of four ways."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, Select, delete, func, select, update

from justright.errors import NotFound
from justright.results import JobResult
from justright.spec.runs import RunSpec
from justright.store import lifecycle, runs, turns, workers
from justright.store.models import StoredModel
from justright.store.sql import now
from justright.store.tables import job, run, task
from justright.views import RunState

TaskKind = Literal["pack", "finish"]

_TRIED_AT_ONCE = 64


@dataclass(frozen=True)
class Lease:
    """The right of one attempt to write for a task."""

    job_id: str
    task_id: str
    kind: TaskKind
    attempt: int
    seconds: float

    @property
    def folder(self) -> str:
        """Where the attempt's files go, so that a replaced worker cannot overwrite the next's."""
        return f"jobs/{self.job_id}/{self.task_id}.{self.attempt}"

    @property
    def checkpoint_folder(self) -> str:
        return f"{self.job_checkpoint_folder}/{self.task_id}"

    @property
    def job_checkpoint_folder(self) -> str:
        return f"jobs/{self.job_id}/checkpoints"


class LeaseLost(Exception):
    """The task was taken from this attempt, which must stop and write nothing more."""


def queued_of_job(tx: Connection, job_id: str, kind: TaskKind | None = None) -> list[str]:
    query = select(task.c.id).where(task.c.job_id == job_id, task.c.state == "queued")
    return list(tx.scalars(query.where(task.c.kind == kind) if kind else query))


def claim(tx: Connection, woken_for: str, worker_id: str, lease_seconds: float) -> Lease | None:
    """Answer a wake-up with the task whose turn it is, or None if nothing is queued.

    Messages come in the order they were sent, so taking the named task would make a small job
    wait for all of a large one. No task is lost: each has a message, and each message takes one.
    """
    for job_id in _in_turn(tx, woken_for, worker_id):
        with suppress(NotFound), tx.begin_nested() as attempt:  # the job may just have been deleted
            # SQLite waits for a lock only if the transaction has not read anything yet.
            lifecycle.lock(tx, job_id)
            # Chosen under the lock, or workers that wake together would all try the same tasks.
            if task_id := tx.scalar(_next_of(job_id)):
                return take(tx, task_id, worker_id, lease_seconds)
            # Another worker was quicker. Holding this job's lock and the next could deadlock.
            attempt.rollback()
    return None


def _in_turn(tx: Connection, woken_for: str, worker_id: str) -> Sequence[str]:
    # A job's last task has no message of its own: whoever names it must take it.
    finishing = select(task.c.job_id).where(
        task.c.id == woken_for, task.c.kind == "finish", task.c.state == "queued"
    )
    query = (
        select(job.c.id)
        .select_from(turns.WAITING_JOBS)
        .where(workers.suits(worker_id))
        .order_by(job.c.id.in_(finishing).desc(), *turns.ORDER)
    )
    return tx.scalars(query.limit(_TRIED_AT_ONCE)).all()


def _next_of(job_id: str) -> Select[str]:
    place = select(func.min(run.c.position)).where(run.c.task_id == task.c.id).scalar_subquery()
    queued = select(task.c.id).where(task.c.job_id == job_id, task.c.state == "queued")
    return queued.order_by(place).limit(1)


def take(tx: Connection, task_id: str, worker_id: str, lease_seconds: float) -> Lease | None:
    """Lease this task, or return None if it is not queued."""
    claimable = (task.c.id == task_id, task.c.state == "queued")
    job_id = tx.scalar(select(task.c.job_id).where(*claimable))
    if job_id is None:
        return None
    lifecycle.lock(tx, job_id)
    claimed = tx.execute(
        update(task)
        .where(*claimable)
        .values(
            state="running",
            attempt=task.c.attempt + 1,
            worker_id=worker_id,
            lease_expires_at=now(lease_seconds),
        )
        .returning(task.c.kind, task.c.attempt)
    ).first()
    if claimed is None:
        return None
    _move_runs(tx, task_id, "queued", state="running")
    lifecycle.settle(tx, job_id)
    return Lease(job_id, task_id, claimed.kind, claimed.attempt, lease_seconds)


def renew(tx: Connection, lease: Lease, **changes: Any) -> bool:
    """Extend the lease or raise LeaseLost, and say whether the job is to be cancelled."""
    locked, _ = _fenced_update(tx, lease, lease_expires_at=now(lease.seconds), **changes)
    return bool(locked.cancel_requested)


def add_runs(
    tx: Connection,
    lease: Lease,
    specs: Sequence[RunSpec],
    labels: Sequence[str] = (),
    in_place_of: Sequence[str] = (),
) -> list[str]:
    """For a task that plans as it goes. Returns the new runs' ids."""
    renew(tx, lease)
    if in_place_of:
        tx.execute(delete(run).where(run.c.id.in_(in_place_of)))
    run_ids = runs.add(tx, lease.job_id, lease.task_id, specs, RunSpec(), "running", labels)
    lifecycle.announce(tx, lease.job_id)
    return run_ids


def complete(
    tx: Connection, lease: Lease, result: JobResult | None = None, model: StoredModel | None = None
) -> bool:
    """The attempt is over, and if it ends the job, its result and model are the job's.

    False if the job is being cancelled, which leaves the task to be resumed.
    """
    is_done = not renew(tx, lease)
    _fenced_update(tx, lease, state="done" if is_done else "dropped")
    _move_runs(tx, lease.task_id, "running", state="cancelled")
    others = select(task.c.id).where(task.c.job_id == lease.job_id, task.c.state == "running")
    if model and not tx.scalar(others.limit(1)):
        lifecycle.give_model(tx, lease.job_id, model)
    if lease.kind == "finish":
        lifecycle.end(tx, lease.job_id, "succeeded", result=result)
    else:
        lifecycle.settle(tx, lease.job_id)
    return is_done


def fail(tx: Connection, lease: Lease, error: str) -> None:
    """Make no further attempt. A pack takes only its own runs with it, unless no other is left."""
    cancel_requested = renew(tx, lease)
    if not cancel_requested:
        _move_runs(tx, lease.task_id, "running", state="failed", error=error)
    others = select(run.c.id).where(run.c.job_id == lease.job_id, run.c.state != "failed")
    if lease.kind == "pack" and not cancel_requested and tx.scalar(others.limit(1)):
        complete(tx, lease)
    else:
        lifecycle.end(tx, lease.job_id, "failed", error=error)


def retry(tx: Connection, lease: Lease, cause: str, max_attempts: int) -> None:
    """Count a failure. Queue the task again, or fail it if that was the last attempt."""
    _, failures = _fenced_update(tx, lease, failures=task.c.failures + 1)
    if failures < max_attempts:
        hand_back(tx, lease)
    else:
        attempts = "1 attempt" if failures == 1 else f"{failures} attempts"
        fail(tx, lease, f"The work was given up after {attempts}. {cause}")


def hand_back(tx: Connection, lease: Lease) -> None:
    """Queue the task again, through no fault of its own."""
    _fenced_update(tx, lease, state="queued", worker_id=None)
    _move_runs(tx, lease.task_id, "running", state="queued")
    lifecycle.settle(tx, lease.job_id)


def held_by(lease: Lease) -> ColumnElement[bool]:
    mine = (task.c.id == lease.task_id) & (task.c.attempt == lease.attempt)
    return mine & (task.c.state == "running")


def _fenced_update(tx: Connection, lease: Lease, **changes: Any) -> tuple[Row[Any], int]:
    """Change the task if the lease holds. Return the job's row and the task's failures."""
    # The lock lasts until the commit, so a takeover lands wholly before or after this write.
    locked = lifecycle.lock(tx, lease.job_id)
    change = update(task).where(held_by(lease)).values(changes)
    failures = tx.scalar(change.returning(task.c.failures))
    if failures is None:
        raise LeaseLost(lease)
    return locked, failures


def _move_runs(tx: Connection, task_id: str, from_state: RunState, **changes: Any) -> None:
    tx.execute(
        update(run).where(run.c.task_id == task_id, run.c.state == from_state).values(changes)
    )
