"""What a task does: train a pack, or work out the job's result and model."""

import time
from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Engine

from justright.data.loading import load_training_data
from justright.errors import Cancelled
from justright.pipeline.auto import search
from justright.pipeline.certify import certify
from justright.pipeline.compress import compress
from justright.pipeline.delivery import deliver
from justright.pipeline.finish import finish_job
from justright.pipeline.finishing import CancelledWithModel, Delivered
from justright.pipeline.stages import Stages
from justright.pipeline.training import Machine
from justright.results import JobResult
from justright.spec.certify import CertifyJob
from justright.spec.compress import CompressJob
from justright.spec.jobs import AutoJob
from justright.store import jobs, models, runs
from justright.store.artifacts import Artifacts
from justright.store.gathering import chosen_runs, open_runs
from justright.store.models import StoredModel
from justright.store.sql import new_id
from justright.views import Job
from justright.worker.reporter import StoreReporter


class Ending(NamedTuple):
    """What a task leaves for the transaction that completes it."""

    result: JobResult | None = None
    model: StoredModel | None = None


def train(reporter: StoreReporter, machine: Machine, cancelled: Callable[[], bool]) -> None:
    began = time.monotonic()
    with reporter.engine.begin() as tx:
        job = jobs.get(tx, reporter.lease.job_id)
    stages = _stages(job, reporter, machine, cancelled)
    if isinstance(job.spec, AutoJob):
        search(job.spec, stages, began)
    else:
        stages.train_pack(reporter.planned, load_training_data(stages.dataset_folder))


def finish(reporter: StoreReporter, machine: Machine, cancelled: Callable[[], bool]) -> Ending:
    try:
        result, model = _result_and_model(reporter, machine, cancelled)
    except CancelledWithModel as stopped:
        result, model = None, stopped.model
    if model is None:
        return Ending(result)
    folder = f"{reporter.lease.folder}/model"
    return Ending(result, models.store_files(reporter.artifacts, folder, model.info, model.files))


def _result_and_model(
    reporter: StoreReporter, machine: Machine, cancelled: Callable[[], bool]
) -> tuple[JobResult | None, Delivered | None]:
    engine, artifacts, job_id = reporter.engine, reporter.artifacts, reporter.lease.job_id
    with engine.begin() as tx:
        job, stored = jobs.get(tx, job_id), runs.stored_of_job(tx, job_id)
    if isinstance(job.spec, CertifyJob):
        assert job.certify_number, "A certify job is numbered as it is created"
        return certify(job.spec, _stages(job, reporter, machine, cancelled), job.certify_number)
    if isinstance(job.spec, CompressJob):
        return _compress(job.spec, _stages(job, reporter, machine, cancelled), engine, artifacts)
    trained = open_runs(engine, artifacts, job.dataset_id, stored) if job.dataset_id else None
    finished = finish_job(job.spec, trained, cancelled)
    if not (trained and finished.members):
        return finished.result, None
    if cancelled():
        raise Cancelled
    return finished.result, deliver(trained, finished.members, new_id(), job.id)


def _stages(
    job: Job, reporter: StoreReporter, machine: Machine, cancelled: Callable[[], bool]
) -> Stages:
    assert job.dataset_id, "Only a lesson has no dataset, and it trains no packs"
    data = open_runs(reporter.engine, reporter.artifacts, job.dataset_id, [])
    machine = machine.as_asked(job.spec.device)
    return Stages(data.dataset, data.dataset_folder, machine, reporter, cancelled, job.id, new_id())


def _compress(
    spec: CompressJob, stages: Stages, engine: Engine, artifacts: Artifacts
) -> tuple[JobResult, Delivered]:
    with engine.begin() as tx:
        source = models.get(tx, spec.model_id)
        _, stored = chosen_runs(tx, [member.run_id for member in source.members])
    return compress(spec, source, open_runs(engine, artifacts, source.dataset_id, stored), stages)
