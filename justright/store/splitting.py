"""Halve a pack that may be too large for its worker's memory."""

from sqlalchemy import Connection, insert, select, update

from justright.pipeline.packing import halves
from justright.store import tasks
from justright.store.sql import new_id
from justright.store.tables import job, run, task
from justright.store.tasks import Lease

# One death is no sign of a lack of memory, and a split would change the rounding.
DEATHS_BEFORE_A_SPLIT = 2


def split(tx: Connection, lease: Lease, failures: int = 0) -> bool:
    """Give the unfinished runs to new tasks, which start from the same checkpoints.

    False if that would not help. A task that plans as it goes halves its packs itself.
    """
    is_cancelled = tasks.renew(tx, lease)
    about = select(job.c.kind, task.c.checkpoints).join(task).where(task.c.id == lease.task_id)
    kind, checkpoints = tx.execute(about).one()
    of_task = select(run.c.id, run.c.state).where(run.c.task_id == lease.task_id)
    members = tx.execute(of_task.order_by(run.c.position)).all()
    unfinished = [each.id for each in members if each.state == "running"]
    plans_as_it_goes = lease.kind == "finish" or kind == "auto"
    if is_cancelled or plans_as_it_goes or len(members) < 2 or not unfinished:
        return False
    row = {"kind": "pack", "state": "queued", "checkpoints": checkpoints, "failures": failures}
    for half in halves(unfinished):
        tx.execute(insert(task).values(id=(task_id := new_id()), job_id=lease.job_id, **row))
        tx.execute(update(run).where(run.c.id.in_(half)).values(task_id=task_id, state="queued"))
    tasks.complete(tx, lease)
    return True


def retry_after_death(tx: Connection, lease: Lease, cause: str, max_attempts: int) -> None:
    """The kernel kills a process that takes too much memory, and tells nobody why."""
    tasks.renew(tx, lease)
    earlier = tx.execute(select(task.c.failures).where(task.c.id == lease.task_id)).scalar_one()
    if earlier + 1 < DEATHS_BEFORE_A_SPLIT or not split(tx, lease, failures=earlier):
        tasks.retry(tx, lease, cause, max_attempts)
