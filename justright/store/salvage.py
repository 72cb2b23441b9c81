"""Make a model of the best run that a cancelled job has so far."""

from sqlalchemy import Engine

from justright.errors import InvalidInput
from justright.spec.jobs import StagedJob
from justright.store import deleting, jobs, lifecycle, models, runs
from justright.store.artifacts import Artifacts
from justright.store.gathering import open_runs
from justright.store.models import StoredModel
from justright.store.sql import new_id


def cancel(engine: Engine, artifacts: Artifacts, job_id: str) -> None:
    """A worker that winds the job down makes its model. With none, the caller does."""
    with engine.begin() as tx:
        if not lifecycle.cancel(tx, job_id):
            return
    with deleting.unless_deleted(engine, lifecycle.lock, job_id):
        model = best_so_far(engine, artifacts, job_id)
    if model:
        with engine.begin() as tx:
            if lifecycle.lock(tx, job_id).state == "cancelled":
                lifecycle.give_model(tx, job_id, model)


def best_so_far(engine: Engine, artifacts: Artifacts, job_id: str) -> StoredModel | None:
    """A stage is no model by itself, so a job of stages has to bring its own."""
    with engine.begin() as tx:
        job, stored = jobs.get(tx, job_id), runs.stored_of_job(tx, job_id)
    kept = [
        (run.outcome.best, run) for run in stored if run.outcome and run.outcome.best and run.files
    ]
    if not (kept and job.dataset_id) or isinstance(job.spec, StagedJob):
        return None
    from justright.pipeline.delivery import deliver  # which would slow the server's start

    _, best = min(kept, key=lambda pair: pair[0].calibrated_loss or 0)
    trained = open_runs(engine, artifacts, job.dataset_id, [best])
    try:
        model = deliver(trained, {best.id: 1}, new_id(), job_id)
    except InvalidInput:  # it does not export, which must not keep the job from stopping
        return None
    return models.store_files(artifacts, f"jobs/{job_id}/{model.info.id}", model.info, model.files)
