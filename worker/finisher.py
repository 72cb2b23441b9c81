"""The last task of a job: gather its runs from the store, and work out its result and model."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Engine

from justright.errors import Cancelled
from justright.pipeline.delivery import deliver
from justright.pipeline.finish import finish_job
from justright.results import JobResult
from justright.store import jobs, models, runs
from justright.store.artifacts import Artifacts
from justright.store.gathering import open_runs
from justright.store.models import StoredModel
from justright.store.sql import new_id
from justright.store.tasks import Lease


class Ending(NamedTuple):
    """What a task leaves for the transaction that completes it."""

    result: JobResult | None = None
    model: StoredModel | None = None


def finish(
    engine: Engine, artifacts: Artifacts, lease: Lease, cancelled: Callable[[], bool]
) -> Ending:
    with engine.begin() as tx:
        job, stored = jobs.get(tx, lease.job_id), runs.stored_of_job(tx, lease.job_id)
    trained = open_runs(engine, artifacts, job.dataset_id, stored) if job.dataset_id else None
    finished = finish_job(job.spec, trained, cancelled)
    if not (trained and finished.members):
        return Ending(finished.result)
    if cancelled():
        raise Cancelled
    model = deliver(trained, finished.members, new_id(), job.id)
    stored_model = models.store_files(artifacts, f"{lease.folder()}/model", model.info, model.files)
    return Ending(finished.result, stored_model)
