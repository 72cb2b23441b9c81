"""The queue: claim a task, hold its lease, and give it up in one of four ways."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, delete, select, update

from justright.results import JobResult
from justright.store import lifecycle
from justright.store.sql import now
from justright.store.tables import point, run, task

TaskKind = Literal["pack", "finish"]


@dataclass(frozen=True)
class Lease:
    """The right of one attempt to write for a task."""

    job_id: str
    task_id: str
    kind: TaskKind
    attempt: int
    seconds: float

    def folder(self, attempt: int | None = None) -> str:
        """Where an attempt's files go, so that a replaced worker cannot overwrite the next's."""
        return f"jobs/{self.job_id}/{self.task_id}.{attempt or self.attempt}"


class LeaseLost(Exception):
    """The task was taken from this attempt, which must stop and write nothing more."""


def queued_of_job(tx: Connection, job_id: str, kind: TaskKind | None = None) -> list[str]:
    query = select(task.c.id).where(task.c.job_id == job_id, task.c.state == "queued")
    return list(tx.scalars(query.where(task.c.kind == kind) if kind else query))


def claim(tx: Connection, task_id: str, worker_id: str, lease_seconds: float) -> Lease | None:
    """Take a queued task. For a doubled, stale or stray delivery, return None."""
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
    _start_runs_afresh(tx, task_id)
    lifecycle.settle(tx, job_id)
    return Lease(job_id, task_id, claimed.kind, claimed.attempt, lease_seconds)


def renew(tx: Connection, lease: Lease) -> bool:
    """Extend the lease or raise LeaseLost, and say whether the job is to be cancelled."""
    job, _ = _fenced_update(tx, lease, lease_expires_at=now(lease.seconds))
    return bool(job.cancel_requested)


def complete(tx: Connection, lease: Lease, result: JobResult | None = None) -> None:
    """The task is done. The one that finishes the job brings its result."""
    _fenced_update(tx, lease, state="done")
    if lease.kind == "finish":
        lifecycle.end(tx, lease.job_id, "succeeded", result=result)
    else:
        lifecycle.settle(tx, lease.job_id)


def fail(tx: Connection, lease: Lease, error: str) -> None:
    """Fail the whole job, with no further attempt."""
    renew(tx, lease)
    lifecycle.end(tx, lease.job_id, "failed", error=error)


def retry(tx: Connection, lease: Lease, cause: str, max_attempts: int) -> None:
    """Count a failure. Queue the task again, or fail the job if that was the last attempt."""
    _, failures = _fenced_update(tx, lease, failures=task.c.failures + 1)
    if failures < max_attempts:
        hand_back(tx, lease)
    else:
        attempts = "1 attempt" if failures == 1 else f"{failures} attempts"
        fail(tx, lease, f"The job was given up after {attempts}. {cause}")


def hand_back(tx: Connection, lease: Lease) -> None:
    """Queue the task again, through no fault of its own."""
    _fenced_update(tx, lease, state="queued", worker_id=None, woken_at=now())
    unfinished = update(run).where(run.c.task_id == lease.task_id, run.c.state == "running")
    tx.execute(unfinished.values(state="queued"))
    lifecycle.settle(tx, lease.job_id)


def held_by(lease: Lease) -> ColumnElement[bool]:
    mine = (task.c.id == lease.task_id) & (task.c.attempt == lease.attempt)
    return mine & (task.c.state == "running")


def _fenced_update(tx: Connection, lease: Lease, **changes: Any) -> tuple[Row[Any], int]:
    """Change the task if the lease holds. Return the job's row and the task's failures."""
    # The lock lasts until the commit, so a takeover lands wholly before or after this write.
    job = lifecycle.lock(tx, lease.job_id)
    change = update(task).where(held_by(lease)).values(changes)
    failures = tx.scalar(change.returning(task.c.failures))
    if failures is None:
        raise LeaseLost(lease)
    return job, failures


def _start_runs_afresh(tx: Connection, task_id: str) -> None:
    members = run.c.task_id == task_id
    tx.execute(delete(point).where(point.c.run_id.in_(select(run.c.id).where(members))))
    tx.execute(
        update(run).where(members).values(state="running", epoch=0, outcome=None, files=None)
    )
