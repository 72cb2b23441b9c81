"""Submit, read, follow, cancel, resume, clone and delete jobs."""

import logging
from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Body, Header, Query
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from fastapi.sse import EventSourceResponse
from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection

from justright.app.auth import Calling
from justright.app.dependencies import Database, Limit, Offset, Shared
from justright.app.json_types import refuse_converted
from justright.app.stream import job_events, open_job
from justright.findings import Figure, SettingCurves
from justright.logs import log_fields
from justright.pipeline.plan import check_compressible, host_memory_bytes, plan_job
from justright.settings import Settings
from justright.spec.cloning import changed_fields
from justright.spec.compress import CompressJob
from justright.spec.jobs import JobSpec, LessonJob
from justright.spec.runs import RunSpec
from justright.store import (
    curves,
    datasets,
    deleting,
    jobs,
    lifecycle,
    models,
    salvage,
    tasks,
    workers,
)
from justright.views import Job, JobSummary

logger = logging.getLogger(__name__)

router = APIRouter(prefix="/jobs", tags=["jobs"])

_USUAL_FIGURES: list[Figure] = ["train_loss", "val_loss"]
_SPECS: TypeAdapter[JobSpec] = TypeAdapter(JobSpec)

IdempotencyKey = Annotated[str | None, Header(min_length=1, max_length=255)]


@router.post("", status_code=202)
def submit_job(
    spec: JobSpec,
    caller: Calling,
    shared: Shared,
    afterwards: BackgroundTasks,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Queue a job. Sent again with the same Idempotency-Key, it answers with the same job."""
    with shared.engine.begin() as tx:
        if earlier := jobs.find_repeat(tx, spec, idempotency_key):
            return earlier
        packs = _plan(tx, spec, shared.settings)
        job = jobs.create(tx, spec, packs, idempotency_key, caller.name)
        task_ids = tasks.queued_of_job(tx, job.id)
    with log_fields(job_id=job.id):
        logger.info("Queued a job of kind %s", job.kind)
    # After the commit, or a fast worker finds no row; after the answer, in case the broker hangs.
    afterwards.add_task(shared.dispatcher.wake, task_ids, spec.device)
    return job


@router.get("")
def list_jobs(db: Database, limit: Limit = 50, offset: Offset = 0) -> list[JobSummary]:
    with db.begin() as tx:
        return jobs.list_recent(tx, limit, offset)


@router.get("/{job_id}")
def get_job(job_id: str, db: Database) -> Job:
    with db.begin() as tx:
        return jobs.get(tx, job_id)


@router.get("/{job_id}/curves")
def get_curves(
    job_id: str,
    db: Database,
    figure: Annotated[list[Figure], Query(max_length=20)] = _USUAL_FIGURES,
    max_points: Annotated[int, Query(ge=2, le=10_000)] = 100,
) -> list[SettingCurves]:
    """Each setting's curves so far, as a mean over its runs with a band from lowest to highest."""
    with db.begin() as tx:
        return curves.of_settings(tx, job_id, figure, max_points)


@router.post("/{job_id}/cancel")
def cancel_job(job_id: str, shared: Shared) -> Job:
    """Stop a job, and keep its best model so far. One that has finished stays as it is."""
    salvage.cancel(shared.engine, shared.artifacts, job_id)
    return get_job(job_id, shared.engine)


@router.post("/{job_id}/resume", status_code=202)
def resume_job(job_id: str, shared: Shared, afterwards: BackgroundTasks) -> Job:
    """Let a cancelled or failed job go on from its checkpoints."""
    with shared.engine.begin() as tx:
        jobs.hold_inputs(tx, jobs.get(tx, job_id).spec)
        lifecycle.resume(tx, job_id)
        job, task_ids = jobs.get(tx, job_id), tasks.queued_of_job(tx, job_id)
    afterwards.add_task(shared.dispatcher.wake, task_ids, job.spec.device)
    return job


@router.post("/{job_id}/clone", status_code=202)
def clone_job(
    job_id: str,
    caller: Calling,
    shared: Shared,
    afterwards: BackgroundTasks,
    changes: Annotated[dict[str, Any] | None, Body()] = None,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Submit a job's spec again. A body is merged into it, and null there gives the default."""
    fields = changed_fields(get_job(job_id, shared.engine).spec, changes or {})
    try:
        spec = _SPECS.validate_python(fields)
    except ValidationError as error:
        in_body = [each | {"loc": ("body", *each["loc"])} for each in error.errors()]
        raise RequestValidationError(in_body, body=fields) from error
    refuse_converted(changes, spec)
    return submit_job(spec, caller, shared, afterwards, idempotency_key)


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: str, shared: Shared) -> None:
    """Delete it with its runs, models and files. 409 if it runs, or something else needs those."""
    deleting.remove(shared.engine, shared.artifacts, deleting.job_rows, job_id)


# With EventSourceResponse as its class, FastAPI would want a generator of single events.
@router.get(
    "/{job_id}/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def follow_job(
    job_id: str,
    shared: Shared,
    after: Annotated[int, Query(ge=0, description="Stands in for Last-Event-ID.")] = 0,
    last_event_id: Annotated[int | None, Header(ge=0)] = None,
) -> EventSourceResponse:
    """Stream `job` and `point` events until the job has finished, or `deleted` if it is."""
    job, head = await open_job(shared.poller, job_id)
    # A browser that reconnects keeps the address and adds the header, so the header wins.
    cursor = after if last_event_id is None else last_event_id
    stream = job_events(shared.poller, job, head, cursor)
    return EventSourceResponse(stream, headers={"X-Accel-Buffering": "no"})


def _plan(tx: Connection, spec: JobSpec, settings: Settings) -> list[list[RunSpec]]:
    if isinstance(spec, LessonJob):
        return []  # a lesson makes its own data, and runs in the task that finishes the job
    if isinstance(spec, CompressJob):
        check_compressible(models.get(tx, spec.model_id))
        return []
    memory_bytes = workers.largest_memory(tx, spec.device) or host_memory_bytes()
    return plan_job(spec, datasets.get(tx, spec.dataset_id), memory_bytes, settings.backbones)
