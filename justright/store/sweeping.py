"""Find the tasks that a dead worker or a lost message left behind."""

import logging
from datetime import datetime

from sqlalchemy import Connection, Engine, func, select, update

from justright.logs import log_fields
from justright.store import census, lifecycle, splitting, tasks, workers
from justright.store.sql import limit_idling, now
from justright.store.tables import job, task, worker

logger = logging.getLogger(__name__)

_RESENT_AT_ONCE = 16


def requeue_expired(engine: Engine, max_attempts: int) -> None:
    """Take back the tasks whose lease ran out. An idle worker's sweeper then finds them."""
    expired = (task.c.state == "running", task.c.lease_expires_at < now())
    holders = task.outerjoin(worker, worker.c.id == task.c.worker_id)
    with engine.begin() as tx:
        found = tx.execute(select(task, worker.c.host).select_from(holders).where(*expired)).all()

    for row in found:
        lease = tasks.Lease(row.job_id, row.id, row.kind, row.attempt, seconds=0)
        cause = (
            f"Its worker on {row.host or 'an unknown host'} stopped answering: it was killed, "
            "frozen or out of memory. A smaller network or batch needs less memory."
        )
        # A transaction each: holding several jobs' locks could deadlock two sweepers.
        with engine.begin() as tx:
            lifecycle.lock(tx, row.job_id)
            if tx.scalar(select(task.c.id).where(tasks.held_by(lease), *expired)):
                splitting.retry_after_death(tx, lease, cause, max_attempts)
                states = census.of_task(tx, row.id)
                with log_fields(job_id=row.job_id, task_id=row.id, attempt=row.attempt, **states):
                    logger.warning("Taking the task back from worker %s", row.worker_id)


def first_expiry(tx: Connection) -> datetime | None:
    query = select(func.min(task.c.lease_expires_at)).where(task.c.state == "running")
    first: datetime | None = tx.scalar(query)
    return first


def take_unanswered(tx: Connection, seconds: float, worker_id: str) -> list[str]:
    """The tasks for this worker whose last wake-up is that old. It is to send them another."""
    oldest = (
        select(task.c.id, limit_idling())
        .where(task.c.state == "queued", task.c.woken_at <= now(-seconds))
        .where(task.c.job_id.in_(select(job.c.id).where(workers.suits(worker_id))))
        .order_by(task.c.woken_at)
        .limit(_RESENT_AT_ONCE)
        .with_for_update(skip_locked=True)
    )
    task_ids = list(tx.scalars(oldest))
    if task_ids:
        tx.execute(update(task).where(task.c.id.in_(task_ids)).values(woken_at=now()))
    return task_ids
