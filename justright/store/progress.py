"""What a worker writes while it trains: points, the ends of runs, and its checkpoints' names."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, case, delete, select, update

from justright.curve import Point, RunOutcome, StopReason
from justright.store import lifecycle, tasks
from justright.store.sql import insert_if_new
from justright.store.tables import point, run, task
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


@dataclass(frozen=True)
class StoredCheckpoint:
    path: str
    checksum: int  # CRC-32
    run_ids: list[str]  # of its pack, by each member's index


@dataclass(frozen=True)
class Checkpointed:
    kept: Sequence[StoredCheckpoint]  # the oldest first


@dataclass(frozen=True)
class Resumed:
    run_ids: Sequence[str]
    epoch: int


Progress = NewPoint | RunEnded | Checkpointed | Resumed


def left_for(tx: Connection, lease: tasks.Lease) -> tuple[list[StoredCheckpoint], Any, int]:
    """The checkpoints and the notes of earlier attempts, and how many failed in a row."""
    query = select(task).where(task.c.id == lease.task_id)
    if (row := tx.execute(query).first()) is None:
        raise tasks.LeaseLost(lease)
    return [StoredCheckpoint(**each) for each in row.checkpoints or []], row.notes, row.failures


def record(tx: Connection, lease: tasks.Lease, batch: Sequence[Progress]) -> bool:
    """Write a batch and renew the lease, or raise LeaseLost. True means: cancel the job.

    Writing a point twice, as after a lost answer to a commit or after a resume, doubles nothing.
    """
    changes: dict[str, Any] = {}
    if saved := [item for item in batch if isinstance(item, Checkpointed)]:
        changes["checkpoints"] = [asdict(each) for each in saved[-1].kept]
    # Only failures in a row count: a long job may lose many workers and still get there.
    if any(isinstance(item, Checkpointed | RunEnded) for item in batch):
        changes["failures"] = 0
    cancel_requested = tasks.renew(tx, lease, **changes)
    for resumed in (item for item in batch if isinstance(item, Resumed)):
        _mark_resumed(tx, lease.job_id, resumed)
    if points := [item for item in batch if isinstance(item, NewPoint)]:
        _add_points(tx, lease.job_id, points)
    if ends := [item for item in batch if isinstance(item, RunEnded)]:
        _end_runs(tx, lease.job_id, ends)
    return cancel_requested


def _mark_resumed(tx: Connection, job_id: str, resumed: Resumed) -> None:
    """A run that had not begun has nothing to resume from."""
    had_begun = run.c.id.in_(resumed.run_ids), run.c.state == "running", run.c.epoch > 0
    tx.execute(update(run).where(*had_begun).values(resumed_from_epoch=resumed.epoch))
    lifecycle.announce(tx, job_id)


def _add_points(tx: Connection, job_id: str, points: Sequence[NewPoint]) -> None:
    first_event = lifecycle.lock(tx, job_id, len(points)).last_event - len(points) + 1
    rows = [
        {"job_id": job_id, "run_id": new.run_id, "event": event, **_columns(new.point)}
        for event, new in enumerate(points, first_event)
    ]
    # No executemany, which RETURNING avoids: it opens a pipeline, and Postgres would wait for
    # ever, with the job locked, for a worker that froze in the middle of one.
    tx.execute(insert_if_new(tx, point).returning(point.c.event), rows)
    latest = {new.run_id: new.point.epoch for new in points}
    reached = case(latest, value=run.c.id)
    tx.execute(update(run).where(run.c.id.in_(latest), run.c.epoch < reached).values(epoch=reached))


def _end_runs(tx: Connection, job_id: str, ends: Sequence[RunEnded]) -> None:
    for end in ends:
        state = _RUN_STATES[end.outcome.stop_reason]
        changes = {"state": state, "outcome": end.outcome, "files": dict(end.files)}
        last = end.outcome.stopped_epoch
        tx.execute(update(run).where(run.c.id == end.run_id).values(**changes, epoch=last))
        # An earlier attempt may have got further.
        tx.execute(delete(point).where(point.c.run_id == end.run_id, point.c.epoch > last))
    lifecycle.announce(tx, job_id)


def _columns(figures: Point) -> dict[str, Any]:
    """NaN and infinity are stored as NULL: the two databases would each do their own thing."""
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value
        for name, value in figures
    }
