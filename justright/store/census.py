"""What the metrics and the log report of the store."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from justright.store import workers
from justright.store.sql import now
from justright.store.tables import job, task, worker


@dataclass(frozen=True)
class Census:
    jobs: dict[str, int]  # by state
    tasks: dict[str, int]  # by state
    workers: dict[str, int]  # the live ones, by "cpu" or "cuda"
    retries: int
    longest_wait_seconds: float


def take(tx: Connection) -> Census:
    jobs = tx.execute(select(job.c.state, func.count()).group_by(job.c.state))
    retries = func.sum(task.c.attempt - 1).filter(task.c.attempt > 1).label("retries")
    tasks = tx.execute(
        select(task.c.state, func.count().label("tasks"), retries).group_by(task.c.state)
    ).all()
    kind = func.rtrim(worker.c.device, ":0123456789").label("kind")
    alive = tx.execute(select(kind, func.count()).where(workers.is_alive).group_by(kind))
    first = select(now(), func.min(task.c.queued_at)).where(task.c.state == "queued")
    time, oldest = tx.execute(first).one()
    return Census(
        jobs=dict(jobs.all()),
        tasks={row.state: row.tasks for row in tasks},
        workers=dict(alive.all()),
        retries=sum(row.retries or 0 for row in tasks),
        longest_wait_seconds=(time - (oldest or time)).total_seconds(),
    )


def of_task(tx: Connection, task_id: str) -> dict[str, str | None]:
    """Where a task and its job stand. It is empty once the job is deleted."""
    states = task.c.state.label("task_state"), job.c.state.label("job_state")
    query = select(*states, job.c.error).select_from(task.join(job)).where(task.c.id == task_id)
    return dict(tx.execute(query).mappings().first() or {})
