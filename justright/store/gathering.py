"""Open stored runs for the pipeline."""

from collections.abc import Sequence

from sqlalchemy import Connection, Engine, select

from justright.errors import InvalidInput, NotFound
from justright.pipeline.finishing import FinishedRun, JobRuns
from justright.spec.jobs import STAGED_KINDS
from justright.store import datasets
from justright.store.artifacts import Artifacts
from justright.store.runs import StoredRun
from justright.store.tables import job, run


def opened(run: StoredRun, artifacts: Artifacts) -> FinishedRun:
    files = run.files or {}
    return FinishedRun(run.id, run.spec, run.outcome, lambda name: artifacts.read(files[name]))


def open_runs(
    engine: Engine, artifacts: Artifacts, dataset_id: str, stored: Sequence[StoredRun]
) -> JobRuns:
    with engine.begin() as tx:
        dataset, folder = datasets.get(tx, dataset_id), datasets.folder_of(tx, dataset_id)
    return JobRuns(
        dataset, artifacts.local_folder(folder), [opened(run, artifacts) for run in stored]
    )


def chosen_runs(tx: Connection, run_ids: Sequence[str]) -> tuple[str, list[StoredRun]]:
    """The one dataset that these runs were trained on, and the runs in the order given."""
    query = select(run, job.c.dataset_id, job.c.kind).join(job).where(run.c.id.in_(run_ids))
    found = {row["id"]: dict(row) for row in tx.execute(query).mappings()}
    for run_id in run_ids:
        if run_id not in found:
            raise NotFound(f"There is no run {run_id!r}. A job lists its own under runs.")
        if (kind := found[run_id]["kind"]) in STAGED_KINDS:
            raise InvalidInput(
                f"Run {run_id} is one stage of a {kind} job, and no network by itself. "
                "Choose runs of train, study or auto jobs."
            )
        if found[run_id]["dataset_id"] != found[run_ids[0]]["dataset_id"]:
            raise InvalidInput(
                f"Runs {run_ids[0]} and {run_id} were trained on different datasets. "
                "Choose runs of one dataset."
            )
    return found[run_ids[0]]["dataset_id"], [StoredRun(**found[each]) for each in run_ids]
