"""The page of each kind of job, and of a single run."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection

from justright.analysis.equivalents import l2_equivalents
from justright.app.dependencies import Database
from justright.app.pages.rendering import render
from justright.app.pages.setting_rows import auto_rows, study_rows
from justright.app.pages.settings_text import headline, lesson_fields, own_fields, train_fields
from justright.charts.compression import frontier_figure
from justright.charts.curves import curve_figures, stage_figures
from justright.charts.lessons import lesson_figures
from justright.charts.studies import band_figures, compared_figures, sweep_figures
from justright.charts.theme import for_each_theme, plain
from justright.charts.weights import histogram_figure
from justright.compression import CompressResult
from justright.findings import StudyResult
from justright.results import LessonResult
from justright.spec.compress import CompressJob
from justright.spec.jobs import AutoJob, LessonJob, StagedJob, TrainJob
from justright.spec.labels import BASELINE_LABEL, baseline_of
from justright.spec.runs import RowChoice
from justright.spec.study import StudyJob
from justright.store import datasets, events, jobs, runs
from justright.views import Dataset, Job

router = APIRouter(include_in_schema=False)

MOST_EVENTS_REPLAYED = 2000

Context = dict[str, Any]


@router.get("/jobs/{job_id}")
def job_page(request: Request, db: Database, job_id: str) -> Response:
    with db.begin() as tx:
        job = jobs.get(tx, job_id)
        spec = job.spec
        if isinstance(spec, LessonJob):
            return render(request, "lesson.html", _lesson(job, spec))
        context = _common(tx, job)
        if isinstance(spec, AutoJob):
            rows = auto_rows(job, runs.stored_of_job(tx, job.id))
            context |= {"rows": rows, "now": datetime.now(UTC).isoformat()}
            return render(request, "auto.html", context)
    if isinstance(spec, StudyJob):
        return render(request, "study.html", context | _study(job, spec, context["dataset"]))
    # Past the limit, the page asks for a thinned curve and streams only what is newer.
    if context["after"] <= MOST_EVENTS_REPLAYED:
        context["after"] = 0
    if isinstance(spec, StagedJob):
        return render(request, "staged.html", context | _staged(job, spec, context["dataset"]))
    return render(request, "job.html", context | _training(job, spec, context["dataset"]))


@router.get("/runs/{run_id}")
def run_page(request: Request, db: Database, run_id: str) -> Response:
    with db.begin() as tx:
        job = job_of_run(tx, run_id)
        assert isinstance(job.spec, TrainJob)
        context: Context = _common(tx, job) | {"member": True}
    if job.runs[0].stage:
        context["headline"] = job.runs[0].label
    return render(request, "job.html", context | _training(job, job.spec, context["dataset"]))


def job_of_run(tx: Connection, run_id: str) -> Job:
    """A run's job, as if it had trained that run alone."""
    job_id, run_spec = runs.job_and_spec(tx, run_id)
    job, run = jobs.get(tx, job_id), runs.get(tx, run_id)
    spec = TrainJob(**dict(run_spec), dataset_id=job.dataset_id or "", device=job.spec.device)
    own = {"kind": "train", "spec": spec, "runs": [run], "result": None, "model_id": None}
    return job.model_copy(update=own)


def _common(tx: Connection, job: Job) -> Context:
    assert job.dataset_id, "Only a lesson has no dataset"
    return {
        "job": job,
        "member": False,
        "dataset": datasets.get(tx, job.dataset_id),
        "headline": headline(job.spec),
        "after": events.heads(tx, [job.id])[job.id].last_event,
    }


def _training(job: Job, spec: TrainJob, dataset: Dataset) -> Context:
    outcome = job.runs[0].outcome
    histogram = outcome.weight_histogram if outcome else None
    # With a share or a fold of the rows, only the run's outcome says how many they were.
    planned_rows = dataset.splits.train if spec.rows == RowChoice() else None
    train_rows = outcome.train_rows if outcome else planned_rows
    return {
        "fields": train_fields(spec),
        "figures": for_each_theme(curve_figures, dataset),
        "train_rows": train_rows,
        "equivalents": l2_equivalents(spec, train_rows) if train_rows else None,
        "outcome": outcome,
        "histogram_figures": for_each_theme(histogram_figure, histogram) if histogram else None,
    }


def _study(job: Job, spec: StudyJob, dataset: Dataset) -> Context:
    compared = compared_figures(dataset, spec.early_stopping.monitor)
    rows = study_rows(job, next(iter(compared)))
    result = job.result if isinstance(job.result, StudyResult) else None
    return {
        "rows": rows,
        "compared": compared,
        "fields": train_fields(baseline_of(spec)),
        "curves": {
            "figures": for_each_theme(band_figures, compared),
            "baseline": BASELINE_LABEL,
            "names": [(row.label, plain(row.label)) for row in rows],
        },
        "sweeps": for_each_theme(sweep_figures, result) if result else None,
    }


def _staged(job: Job, spec: StagedJob, dataset: Dataset) -> Context:
    frontier = None
    if isinstance(spec, CompressJob) and isinstance(job.result, CompressResult):
        draw = partial(frontier_figure, has_classes=bool(dataset.classes), max_bytes=spec.max_bytes)
        frontier = for_each_theme(draw, job.result)
    return {
        "frontier": frontier,
        "fields": list(own_fields(type(spec), spec).values()),
        "figures": for_each_theme(stage_figures, dataset),
    }


def _lesson(job: Job, spec: LessonJob) -> Context:
    result = job.result if isinstance(job.result, LessonResult) else None
    return {
        "job": job,
        "headline": headline(spec),
        "fields": lesson_fields(spec),
        "figures": for_each_theme(lesson_figures, result) if result else None,
    }
