"""The last task of a job: gather its runs from the store, and work out its result."""

from collections.abc import Callable

from sqlalchemy import Engine

from justright.pipeline.finish import finish_job
from justright.pipeline.finishing import FinishedRun, JobRuns
from justright.results import JobResult
from justright.store import datasets, jobs, runs
from justright.store.artifacts import Artifacts
from justright.store.runs import StoredRun
from justright.store.tasks import Lease


def finish(
    engine: Engine, artifacts: Artifacts, lease: Lease, cancelled: Callable[[], bool]
) -> JobResult:
    with engine.begin() as tx:
        job = jobs.get(tx, lease.job_id)
    trained = _runs_of(engine, artifacts, job.id, job.dataset_id) if job.dataset_id else None
    return finish_job(job.spec, trained, cancelled).result


def _runs_of(engine: Engine, artifacts: Artifacts, job_id: str, dataset_id: str) -> JobRuns:
    def opened(run: StoredRun) -> FinishedRun:
        files = run.files or {}
        return FinishedRun(run.id, run.spec, run.outcome, lambda name: artifacts.read(files[name]))

    with engine.begin() as tx:
        dataset, folder = datasets.get(tx, dataset_id), datasets.folder_of(tx, dataset_id)
        stored = runs.stored_of_job(tx, job_id)
    return JobRuns(dataset, artifacts.local_folder(folder), [opened(run) for run in stored])
