"""What a worker writes while it trains: points, and the ends of runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, update

from justright.curve import Point, RunOutcome, StopReason
from justright.store import lifecycle, tasks
from justright.store.sql import insert_if_new
from justright.store.tables import point, run
from justright.views import RunState

_RUN_STATES: dict[StopReason, RunState] = {
    "patience": "succeeded",
    "epoch_limit": "succeeded",
    "diverged": "diverged",
    "cancelled": "cancelled",
}


@dataclass(frozen=True)
class NewPoint:
    run_id: str
    point: Point


@dataclass(frozen=True)
class RunEnded:
    run_id: str
    outcome: RunOutcome
    files: Mapping[str, str]  # name to path in the artifact store


Progress = NewPoint | RunEnded


def record(tx: Connection, lease: tasks.Lease, batch: Sequence[Progress]) -> bool:
    """Write a batch and renew the lease, or raise LeaseLost. True means: cancel the job.

    Writing a batch twice, as after a commit whose answer was lost, doubles nothing.
    """
    cancel_requested = tasks.renew(tx, lease)
    if points := [item for item in batch if isinstance(item, NewPoint)]:
        _add_points(tx, lease.job_id, points)
    if ends := [item for item in batch if isinstance(item, RunEnded)]:
        _end_runs(tx, lease.job_id, ends)
    return cancel_requested


def _add_points(tx: Connection, job_id: str, points: Sequence[NewPoint]) -> None:
    first_event = lifecycle.lock(tx, job_id, len(points)).last_event - len(points) + 1
    rows = [
        {"job_id": job_id, "run_id": new.run_id, "event": event, **_columns(new.point)}
        for event, new in enumerate(points, first_event)
    ]
    tx.execute(insert_if_new(tx, point), rows)
    latest = {new.run_id: new.point.epoch for new in points}
    tx.execute(
        update(run).where(run.c.id == bindparam("run_id")),
        [{"run_id": run_id, "epoch": epoch} for run_id, epoch in latest.items()],
    )


def _end_runs(tx: Connection, job_id: str, ends: Sequence[RunEnded]) -> None:
    for end in ends:
        state = _RUN_STATES[end.outcome.stop_reason]
        changes = {"state": state, "outcome": end.outcome, "files": dict(end.files)}
        tx.execute(update(run).where(run.c.id == end.run_id).values(changes))
    lifecycle.announce(tx, job_id)


def _columns(figures: Point) -> dict[str, Any]:
    """NaN and infinity are stored as NULL: the two databases would each do their own thing."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in figures
    }
