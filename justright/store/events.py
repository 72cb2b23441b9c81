"""What event streams read: how far each job has got, and its points in commit order."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from justright.store import turns, workers
from justright.store.tables import job, point
from justright.views import FINISHED, PointEvent


@dataclass(frozen=True)
class Head:
    """Every event up to last_event is committed."""

    last_event: int
    last_state_event: int
    workers_alive: int
    finished: bool
    queue_place: int | None = None

    def same_state_as(self, other: "Head") -> bool:
        mine = (self.last_state_event, self.workers_alive, self.queue_place)
        return mine == (other.last_state_event, other.workers_alive, other.queue_place)


# It is past every other head, since a job's deletion is the last that happens to it.
DELETED = Head(sys.maxsize, sys.maxsize, workers_alive=0, finished=True)


def heads(tx: Connection, job_ids: Collection[str]) -> dict[str, Head]:
    query = select(job.c.id, job.c.state, job.c.device, job.c.last_event, job.c.last_state_event)
    rows, crews = tx.execute(query.where(job.c.id.in_(job_ids))).all(), workers.crews(tx)
    places = turns.places(tx) if any(row.state == "queued" for row in rows) else {}
    return dict.fromkeys(job_ids, DELETED) | {
        row.id: Head(
            row.last_event,
            row.last_state_event,
            len(crews[row.device]),
            row.state in FINISHED,
            places.get(row.id),
        )
        for row in rows
    }


def points_between(
    tx: Connection, job_id: str, after: int, until: int
) -> dict[int, dict[str, Any]]:
    """The fields of each PointEvent, by event number."""
    names = list(PointEvent.model_fields)
    query = (
        select(point.c.event, *(point.c[name] for name in names))
        .where(point.c.job_id == job_id, point.c.event > after, point.c.event <= until)
        .order_by(point.c.event)
    )
    return {row[0]: dict(zip(names, row[1:], strict=True)) for row in tx.execute(query)}
