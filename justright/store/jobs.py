"""Create and read jobs. Their states change in lifecycle.py."""

from collections.abc import Sequence

from sqlalchemy import Connection, insert, select, update

from justright.errors import Conflict, NotFound
from justright.spec.certify import CertifyJob
from justright.spec.compress import CompressJob
from justright.spec.jobs import JobSpec, LessonJob
from justright.spec.labels import baseline_of
from justright.spec.runs import RunSpec
from justright.store import datasets, families, models, runs, turns, workers
from justright.store.sql import insert_if_new, new_id
from justright.store.tables import dataset, job, task
from justright.views import Job, JobSummary

_SUMMARIES = select(job, dataset.c.name.label("dataset_name")).select_from(job.outerjoin(dataset))


def create(
    tx: Connection,
    spec: JobSpec,
    packs: Sequence[Sequence[RunSpec]],
    idempotency_key: str | None = None,
    submitted_by: str | None = None,
) -> Job:
    """Queue a job: a task for each pack, and one that finishes it."""
    job_id = new_id()
    row = {
        "id": job_id,
        "kind": spec.kind,
        "state": "queued",
        "dataset_id": hold_inputs(tx, spec),
        "device": spec.device,
        "spec": spec,
        "idempotency_key": idempotency_key,
        "submitted_by": submitted_by,
    }
    tx.execute(insert_if_new(tx, job).values(row))
    # With a key, this finds the row above, or that of a simultaneous request that got in first.
    earlier = find_repeat(tx, spec, idempotency_key)
    if earlier and earlier.id != job_id:
        return earlier
    if isinstance(spec, CertifyJob):
        _number_certify_job(tx, job_id, spec.dataset_id)
    _add_tasks(tx, job_id, packs, baseline_of(spec if isinstance(spec, RunSpec) else RunSpec()))
    return get(tx, job_id)


def hold_inputs(tx: Connection, spec: JobSpec) -> str | None:
    """Keep what the job reads from being deleted until the commit. Returns its dataset's id."""
    if isinstance(spec, LessonJob):
        return None
    if isinstance(spec, CompressJob):
        datasets.hold(tx, models.dataset_of(tx, spec.model_id))
        return models.dataset_of(tx, spec.model_id)  # which may have been deleted meanwhile
    return str(datasets.hold(tx, spec.dataset_id).id)


def find_repeat(tx: Connection, spec: JobSpec, idempotency_key: str | None) -> Job | None:
    """The job that was submitted with this key before, if any."""
    if idempotency_key is None:
        return None
    job_id = tx.scalar(select(job.c.id).where(job.c.idempotency_key == idempotency_key))
    if job_id is None:
        return None
    earlier = get(tx, job_id)
    if earlier.spec != spec:
        raise Conflict(
            f"The Idempotency-Key {idempotency_key!r} was used for job {job_id}, which has "
            "another spec. Use a new key for a new job."
        )
    return earlier


def get(tx: Connection, job_id: str) -> Job:
    # The job is read before its runs, so a finished job never shows an unfinished run.
    row = tx.execute(_SUMMARIES.where(job.c.id == job_id)).mappings().first()
    if row is None:
        raise no_such_job(job_id)
    details = {
        "runs": runs.of_job(tx, job_id),
        "workers_alive": len(workers.crews(tx)[row["device"]]),
        "queue_place": turns.places(tx).get(job_id) if row["state"] == "queued" else None,
    }
    return Job.model_validate({**row, **details})


def list_recent(tx: Connection, limit: int = 50, offset: int = 0) -> list[JobSummary]:
    query = _SUMMARIES.order_by(job.c.created_at.desc(), job.c.id).limit(limit).offset(offset)
    rows = tx.execute(query).mappings().all()
    places = turns.places(tx) if any(row["state"] == "queued" for row in rows) else {}
    return [JobSummary(**row, queue_place=places.get(row["id"])) for row in rows]


def no_such_job(job_id: str) -> NotFound:
    return NotFound(f"There is no job {job_id!r}.")


def _number_certify_job(tx: Connection, job_id: str, dataset_id: str) -> None:
    number = families.count_one(tx, datasets.hold(tx, dataset_id).family, "certify_jobs")
    tx.execute(update(job).where(job.c.id == job_id).values(certify_number=number))


def _add_tasks(
    tx: Connection, job_id: str, packs: Sequence[Sequence[RunSpec]], baseline: RunSpec
) -> None:
    add_task = insert(task).values(job_id=job_id)
    for pack in packs:
        task_id = new_id()
        tx.execute(add_task, {"id": task_id, "kind": "pack", "state": "queued"})
        runs.add(tx, job_id, task_id, pack, baseline, "queued")
    state = "waiting" if packs else "queued"
    tx.execute(add_task, {"id": new_id(), "kind": "finish", "state": state})
