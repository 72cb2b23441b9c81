"""Read runs, their outcomes and their files."""

from pydantic import BaseModel
from sqlalchemy import Connection, select

from justright.curve import RunOutcome
from justright.errors import NotFound
from justright.spec.runs import RunSpec
from justright.store import run_views
from justright.store.tables import run
from justright.views import Run


def get(tx: Connection, run_id: str) -> Run:
    found = run_views.of_one_job(tx, run.c.id == run_id)
    if not found:
        raise NotFound(f"There is no run {run_id!r}.")
    return found[0]


def of_job(tx: Connection, job_id: str) -> list[Run]:
    return run_views.of_one_job(tx, run.c.job_id == job_id)


def specs_of_task(tx: Connection, task_id: str) -> dict[str, RunSpec]:
    """The members of a pack, in order, by run id."""
    query = select(run.c.id, run.c.spec).where(run.c.task_id == task_id).order_by(run.c.position)
    return {row.id: RunSpec.model_validate(row.spec) for row in tx.execute(query)}


class StoredRun(BaseModel):
    id: str
    spec: RunSpec
    outcome: RunOutcome | None
    files: dict[str, str] | None  # name to path in the artifact store


def stored_of_job(tx: Connection, job_id: str) -> list[StoredRun]:
    query = select(run).where(run.c.job_id == job_id).order_by(run.c.position)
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
