"""The order in which waiting jobs are served, and so each one's place in the queue."""

from collections import Counter

from sqlalchemy import Connection, func, select

from justright.store import workers
from justright.store.tables import job, task

_other = task.alias()
_waiting = (
    select(
        _other.c.job_id,
        func.count().filter(_other.c.state == "running").label("running"),
        func.max(_other.c.lease_expires_at).label("last_served"),
    )
    .where(_other.c.job_id.in_(select(task.c.job_id).where(task.c.state == "queued")))
    .group_by(_other.c.job_id)
    .subquery()
)

WAITING_JOBS = job.join(_waiting, _waiting.c.job_id == job.c.id)
# First the job with the fewest running tasks, then the one that has waited longest.
ORDER = (_waiting.c.running, _waiting.c.last_served.nulls_first(), job.c.created_at, job.c.id)


def places(tx: Connection) -> dict[str, int]:
    """From 1, for each queued job. Only jobs that want one of the same workers are ahead of it."""
    crews = workers.crews(tx)
    # Jobs that no live worker can take will all want the one that comes.
    wants = {device: {each.id for each in crew} or {None} for device, crew in crews.items()}
    rivals = {one: [other for other in wants if wants[one] & wants[other]] for one in wants}
    query = select(job.c.id, job.c.device, job.c.state).select_from(WAITING_JOBS).order_by(*ORDER)
    ahead: Counter[str] = Counter()
    found = {}
    for job_id, device, state in tx.execute(query):
        if state == "queued":
            found[job_id] = 1 + sum(ahead[rival] for rival in rivals[device])
        ahead[device] += 1
    return found
