"""Delete jobs, models and datasets with their files, unless something still uses them.

Each first holds the dataset, as does whatever starts to use one of them, so the two never cross.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, delete, exists, select

from justright.errors import Conflict
from justright.store import datasets, lifecycle, models, tidying
from justright.store.artifacts import Artifacts
from justright.store.sql import insert_if_new
from justright.store.tables import dataset, deleted_dataset, job, model, run, upload
from justright.views import FINISHED

Rows = Callable[[Connection, str], list[str]]

_NAMED = 3


def remove(engine: Engine, artifacts: Artifacts, rows: Rows, its_id: str) -> None:
    """`rows` is one of the functions below, which delete rows and return their folders."""
    with engine.begin() as tx:
        folders = rows(tx, its_id)
        tidying.throw_away(tx, folders)
    for folder in folders:
        artifacts.discard(folder)


@contextmanager
def unless_deleted(
    engine: Engine, find: Callable[[Connection, str], object], its_id: str
) -> Iterator[None]:
    """For reading files, which any server may delete meanwhile. `find` then raises NotFound.

    What was cached, or read in part, counts for nothing in that case.
    """
    try:
        yield
    finally:
        with engine.begin() as tx:
            find(tx, its_id)


def job_rows(tx: Connection, job_id: str) -> list[str]:
    """With its runs, their curves and the models that it made."""
    if dataset_id := tx.scalar(select(job.c.dataset_id).where(job.c.id == job_id)):
        datasets.hold(tx, dataset_id)
    if lifecycle.lock(tx, job_id).state == "running":
        raise Conflict(f"Job {job_id} is running. Cancel it first.")
    if users := _models_of_its_runs(tx, job_id, dataset_id):
        raise Conflict(
            f"Runs of job {job_id} are members of {_listed('model', users)}. "
            f"Delete {_them(users)} first."
        )
    own = tx.scalars(select(model.c.id).where(model.c.job_id == job_id)).all()
    folders = _delete_models(tx, own, dataset_id)
    tx.execute(delete(job).where(job.c.id == job_id))
    return [*folders, f"jobs/{job_id}"]


def model_rows(tx: Connection, model_id: str) -> list[str]:
    """Its job and its runs stay, and so does the record of its test reveals."""
    dataset_id = datasets.hold(tx, models.dataset_of(tx, model_id)).id
    if job_id := models.get(tx, model_id).job_id:
        lifecycle.lock(tx, job_id)
        if tx.scalar(select(job.c.model_id).where(job.c.id == job_id)) == model_id:
            lifecycle.announce(tx, job_id, model_id=None)
    return _delete_models(tx, [model_id], dataset_id)


def dataset_rows(tx: Connection, dataset_id: str) -> list[str]:
    """With its upload, if no other dataset is made of that. Its family's counts stay."""
    row = datasets.hold(tx, dataset_id)
    users = {
        table.name: found
        for table in (job, model)
        if (found := tx.scalars(select(table.c.id).where(table.c.dataset_id == dataset_id)).all())
    }
    if users:
        listed = ", and by ".join(_listed(noun, ids) for noun, ids in users.items())
        everyone = [each for ids in users.values() for each in ids]
        raise Conflict(f"Dataset {dataset_id} is used by {listed}. Delete {_them(everyone)} first.")
    tx.execute(insert_if_new(tx, deleted_dataset).values(id=dataset_id, family=row.family))
    tx.execute(delete(dataset).where(dataset.c.id == dataset_id))

    # The lock waits for a dataset that is being made of the upload, which is then seen.
    its_upload = upload.c.id == row.upload_id
    tx.execute(select(upload.c.id).where(its_upload).with_for_update())
    is_needed = exists().where(dataset.c.upload_id == row.upload_id)
    unused = delete(upload).where(its_upload, ~is_needed).returning(upload.c.folder)
    return [row.folder, *tx.scalars(unused)]


def _delete_models(tx: Connection, model_ids: Collection[str], dataset_id: str | None) -> list[str]:
    compressing = select(job.c.id, job.c.spec).where(
        job.c.dataset_id == dataset_id, job.c.kind == "compress", job.c.state.not_in(FINISHED)
    )
    for job_id, spec in tx.execute(compressing).all():
        if spec["model_id"] in model_ids:
            raise Conflict(
                f"Model {spec['model_id']} is being compressed by job {job_id}. "
                "Wait for that job, or cancel it."
            )
    query = delete(model).where(model.c.id.in_(model_ids)).returning(model.c.folder)
    return list(tx.scalars(query))


def _models_of_its_runs(tx: Connection, job_id: str, dataset_id: str | None) -> list[str]:
    """Only a model of chosen runs has members from a job that did not make it."""
    run_ids = set(tx.scalars(select(run.c.id).where(run.c.job_id == job_id)))
    chosen = select(model.c.id, model.c.info["members"]).where(
        model.c.dataset_id == dataset_id, model.c.job_id.is_(None)
    )
    return [
        model_id
        for model_id, members in tx.execute(chosen)
        if any(member["run_id"] in run_ids for member in members)
    ]


def _listed(noun: str, ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _NAMED:,} more" if ids[_NAMED:] else ""
    return f"{noun}{'s' * (len(ids) > 1)} {', '.join(ids[:_NAMED])}{more}"


def _them(ids: Sequence[str]) -> str:
    return "those" if ids[1:] else "that"
