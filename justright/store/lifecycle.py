"""How a job's state follows from its tasks'.

A task is waiting (for the job's packs), queued, running, done or dropped. Every change to a job,
its tasks, runs or points first locks the job's row, so changes to one job never interleave.
"""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, case, func, select, update

from justright.errors import Conflict
from justright.results import JobResult
from justright.store import models, workers
from justright.store.jobs import no_such_job
from justright.store.models import StoredModel
from justright.store.sql import limit_idling, now
from justright.store.tables import job, run, task, worker
from justright.views import FINISHED, JobState


def lock(tx: Connection, job_id: str, new_events: int = 0) -> Row[Any]:
    """Hold the job's row until the commit, and reserve the numbers of that many events."""
    locked = tx.execute(
        update(job)
        .where(job.c.id == job_id)
        .values(last_event=job.c.last_event + new_events)
        .returning(job.c.state, job.c.cancel_requested, job.c.last_event, limit_idling())
    ).first()
    if locked is None:
        raise no_such_job(job_id)
    return locked


def announce(tx: Connection, job_id: str, **changes: Any) -> None:
    """Change the job's row, and have its event streams send the job again."""
    event = job.c.last_event + 1
    tx.execute(
        update(job)
        .where(job.c.id == job_id)
        .values(last_event=event, last_state_event=event, **changes)
    )


def cancel(tx: Connection, job_id: str) -> bool:
    """Ask a job to stop. True if that ended it, since no live worker has a task to wind down."""
    if lock(tx, job_id).state in FINISHED:
        return False
    announce(tx, job_id, cancel_requested=True)
    alive = select(worker.c.id).where(workers.is_alive)
    _drop_tasks(tx, job_id, "cancelled", task.c.worker_id.not_in(alive))
    settle(tx, job_id)
    return bool(lock(tx, job_id).state == "cancelled")


def resume(tx: Connection, job_id: str) -> None:
    """Queue what a cancelled or failed job has left to do. It goes on from its checkpoints."""
    if (state := lock(tx, job_id).state) not in ("cancelled", "failed"):
        raise Conflict(
            f"Job {job_id} is {state}, and only a cancelled or failed job can be resumed. "
            "To run it again, clone it."
        )
    with_failed_runs = select(run.c.task_id).where(run.c.job_id == job_id, run.c.state == "failed")
    undone = (task.c.state == "dropped") | task.c.id.in_(with_failed_runs)
    task_ids = list(tx.scalars(select(task.c.id).where(task.c.job_id == job_id, undone)))
    state_of_task = case(
        (task.c.kind == "pack", "queued"), else_="waiting" if task_ids[1:] else "queued"
    )
    tx.execute(
        update(task)
        .where(task.c.id.in_(task_ids))
        .values(state=state_of_task, failures=0, worker_id=None, woken_at=now())
    )
    tx.execute(
        update(run)
        .where(run.c.task_id.in_(task_ids), run.c.state.in_(["cancelled", "failed"]))
        .values(state="queued", outcome=None, files=None, error=None)
    )
    announce(tx, job_id, cancel_requested=False, error=None, model_id=None, finished_at=None)
    settle(tx, job_id)


def give_model(tx: Connection, job_id: str, model: StoredModel) -> None:
    models.add(tx, model)
    announce(tx, job_id, model_id=model.info.id)


def settle(tx: Connection, job_id: str) -> None:
    """Work out the job's state after one of its tasks changed."""
    cancel_requested = lock(tx, job_id).cancel_requested
    if cancel_requested:
        _drop_tasks(tx, job_id, "cancelled", task.c.state != "running")
    states = set(tx.scalars(select(task.c.state).where(task.c.job_id == job_id).distinct()))

    if cancel_requested and "running" not in states:
        end(tx, job_id, "cancelled")
    elif states & {"running", "done"}:
        if not states & {"running", "queued"}:
            waiting = update(task).where(task.c.job_id == job_id, task.c.state == "waiting")
            tx.execute(waiting.values(state="queued", woken_at=now()))
        announce(tx, job_id, state="running", started_at=func.coalesce(job.c.started_at, now()))
    else:
        announce(tx, job_id, state="queued")


def end(
    tx: Connection,
    job_id: str,
    state: JobState,
    result: JobResult | None = None,
    error: str | None = None,
) -> None:
    """Finish a job for good. Whoever still holds one of its tasks loses the lease."""
    if lock(tx, job_id).cancel_requested:
        state, result, error = "cancelled", None, None
    _drop_tasks(tx, job_id, state)
    announce(tx, job_id, state=state, result=result, error=error, finished_at=now())


def _drop_tasks(
    tx: Connection, job_id: str, run_state: JobState, *only: ColumnElement[bool]
) -> None:
    unfinished = (task.c.job_id == job_id, task.c.state.not_in(["done", "dropped"]), *only)
    tx.execute(
        update(run)
        .where(run.c.task_id.in_(select(task.c.id).where(*unfinished)))
        .where(run.c.state.in_(["queued", "running"]))
        .values(state=run_state)
    )
    tx.execute(update(task).where(*unfinished).values(state="dropped"))
