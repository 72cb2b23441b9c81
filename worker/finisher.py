"""The last task of a job: gather its runs from the store, and work out its result and model."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Engine

from justright.errors import Cancelled
from justright.pipeline.certify import certify
from justright.pipeline.compress import compress
from justright.pipeline.delivery import deliver
from justright.pipeline.finish import finish_job
from justright.pipeline.finishing import Delivered
from justright.pipeline.stages import Stages
from justright.pipeline.training import Machine
from justright.results import JobResult
from justright.spec.certify import CertifyJob
from justright.spec.compress import CompressJob
from justright.spec.jobs import StagedJob
from justright.store import jobs, models, runs
from justright.store.artifacts import Artifacts
from justright.store.gathering import chosen_runs, open_runs
from justright.store.models import StoredModel
from justright.store.sql import new_id
from justright.worker.reporter import StoreReporter


class Ending(NamedTuple):
    """What a task leaves for the transaction that completes it."""

    result: JobResult | None = None
    model: StoredModel | None = None


def finish(reporter: StoreReporter, machine: Machine, cancelled: Callable[[], bool]) -> Ending:
    engine, artifacts, lease = reporter.engine, reporter.artifacts, reporter.lease
    with engine.begin() as tx:
        job, stored = jobs.get(tx, lease.job_id), runs.stored_of_job(tx, lease.job_id)
    trained = open_runs(engine, artifacts, job.dataset_id, stored) if job.dataset_id else None
    if isinstance(job.spec, StagedJob):
        assert trained, "Only a lesson has no dataset"
        dataset, folder = trained.dataset, trained.dataset_folder
        stages = Stages(dataset, folder, machine, reporter, cancelled, job.id, new_id())
        if isinstance(job.spec, CertifyJob):
            assert job.certify_number, "A certify job is numbered as it is created"
            result, model = certify(job.spec, stages, job.certify_number)
        else:
            result, model = _compress(job.spec, stages, engine, artifacts)
    else:
        finished = finish_job(job.spec, trained, cancelled)
        if not (trained and finished.members):
            return Ending(finished.result)
        if cancelled():
            raise Cancelled
        result, model = finished.result, deliver(trained, finished.members, new_id(), job.id)
    stored_model = models.store_files(artifacts, f"{lease.folder()}/model", model.info, model.files)
    return Ending(result, stored_model)


def _compress(
    spec: CompressJob, stages: Stages, engine: Engine, artifacts: Artifacts
) -> tuple[JobResult, Delivered]:
    with engine.begin() as tx:
        source = models.get(tx, spec.model_id)
        _, stored = chosen_runs(tx, [member.run_id for member in source.members])
    return compress(spec, source, open_runs(engine, artifacts, source.dataset_id, stored), stages)
