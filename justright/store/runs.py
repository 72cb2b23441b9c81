"""Read runs, their outcomes and their files."""

from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, func, insert, select

from justright.curve import RunOutcome
from justright.errors import NotFound
from justright.spec.labels import label_of, setting_of
from justright.spec.runs import RunSpec
from justright.store import run_views
from justright.store.sql import new_id
from justright.store.tables import run
from justright.views import Run, RunState


def add(
    tx: Connection,
    job_id: str,
    task_id: str,
    specs: Sequence[RunSpec],
    baseline: RunSpec,
    state: RunState,
    labels: Sequence[str] = (),
) -> list[str]:
    """Put runs after the job's others. With labels, they are the job's next stage.

    Without, a run's label is its difference from the baseline.
    """
    so_far = select(func.count(), func.coalesce(func.max(run.c.stage), 0))
    first, stages = tx.execute(so_far.where(run.c.job_id == job_id)).one()
    rows = [
        {"id": new_id(), "position": position, "spec": spec}
        | {"setting": (setting := setting_of(spec, baseline)), "label": label_of(setting)}
        for position, spec in enumerate(specs, first)
    ]
    for row, label in zip(rows, labels, strict=False):
        row.update(label=label, stage=stages + 1)
    if rows:
        new = insert(run).values(job_id=job_id, task_id=task_id, state=state)
        tx.execute(new.returning(run.c.id), rows)  # in one statement, as points are
    return [str(row["id"]) for row in rows]


def get(tx: Connection, run_id: str) -> Run:
    found = run_views.of_one_job(tx, run.c.id == run_id)
    if not found:
        raise no_such_run(run_id)
    return found[0]


def no_such_run(run_id: str) -> NotFound:
    return NotFound(f"There is no run {run_id!r}.")


def of_job(tx: Connection, job_id: str) -> list[Run]:
    return run_views.of_one_job(tx, run.c.job_id == job_id)


def job_and_spec(tx: Connection, run_id: str) -> tuple[str, RunSpec]:
    """The id of a run's job, and the run's own settings."""
    get(tx, run_id)
    row = tx.execute(select(run.c.job_id, run.c.spec).where(run.c.id == run_id)).one()
    return row.job_id, RunSpec.model_validate(row.spec)


class StoredRun(BaseModel):
    id: str
    spec: RunSpec
    outcome: RunOutcome | None
    files: dict[str, str] | None  # name to path in the artifact store


def stored_of_job(tx: Connection, job_id: str) -> list[StoredRun]:
    return _stored(tx, run.c.job_id == job_id)


def stored_of_task(tx: Connection, task_id: str) -> list[StoredRun]:
    return _stored(tx, run.c.task_id == task_id)


def _stored(tx: Connection, which: ColumnElement[bool]) -> list[StoredRun]:
    query = select(run).where(which).order_by(run.c.position)
    return [StoredRun.model_validate(dict(row)) for row in tx.execute(query).mappings()]


def file_path(tx: Connection, run_id: str, name: str) -> str:
    """Where one of a run's files lies in the artifact store."""
    state = get(tx, run_id).state
    files = tx.scalar(select(run.c.files).where(run.c.id == run_id)) or {}
    if name not in files:
        raise NotFound(
            f"Run {run_id} ({state}) has no {name}. A run gets it when it ends with a usable epoch."
        )
    return str(files[name])
