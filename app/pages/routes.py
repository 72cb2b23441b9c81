"""The pages. They only read: every change goes from the browser through the REST API."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from justright.analysis.equivalents import l2_equivalents
from justright.app.dependencies import Database, Shared
from justright.app.pages.cards import INDEX, card_titles, find_card
from justright.app.pages.rendering import render
from justright.app.pages.settings_text import headline, lesson_fields, train_fields
from justright.app.pages.suitability import unsuited_choices
from justright.charts.curves import curve_figures
from justright.charts.lessons import lesson_figures
from justright.charts.theme import for_each_theme
from justright.charts.weights import histogram_figure
from justright.data.samples import SAMPLES
from justright.results import LessonResult
from justright.spec.jobs import LessonJob, TrainJob
from justright.spec.runs import RowChoice
from justright.store import datasets, events, jobs
from justright.views import Job

router = APIRouter(include_in_schema=False)

PAGE_SIZE = 25
DATASETS_OFFERED = 100
MOST_EVENTS_REPLAYED = 2000

PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
Row = TypeVar("Row")
Kind = TypeVar("Kind", TrainJob, LessonJob)


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: Sequence[Row]
    number: int
    has_older: bool


def _page(
    list_recent: Callable[[Connection, int, int], Sequence[Row]], tx: Connection, number: int
) -> Page[Row]:
    # One row more than is shown tells whether there is another page, without counting.
    rows = list_recent(tx, PAGE_SIZE + 1, (number - 1) * PAGE_SIZE)
    return Page(rows[:PAGE_SIZE], number, has_older=len(rows) > PAGE_SIZE)


def _spec_like(tx: Connection, job_id: str | None, kind: type[Kind]) -> Kind | None:
    """The settings that a form starts from."""
    spec = jobs.get(tx, job_id).spec if job_id else None
    return spec if isinstance(spec, kind) else None


@router.get("/")
def jobs_page(request: Request, db: Database, page: PageNumber = 1) -> Response:
    with db.begin() as tx:
        listed = _page(jobs.list_recent, tx, page)
    if page == 1 and not listed.rows:
        return render(request, "welcome.html", {"samples": SAMPLES.values()})
    return render(request, "jobs.html", {"page": listed, "headline": headline})


@router.get("/datasets")
def datasets_page(request: Request, db: Database, page: PageNumber = 1) -> Response:
    with db.begin() as tx:
        listed = _page(datasets.list_recent, tx, page)
    return render(request, "datasets.html", {"page": listed, "samples": SAMPLES.values()})


@router.get("/datasets/{dataset_id}")
def dataset_page(request: Request, db: Database, dataset_id: str) -> Response:
    with db.begin() as tx:
        dataset = datasets.get(tx, dataset_id)
    return render(request, "dataset.html", {"dataset": dataset})


@router.get("/lessons")
def lessons_page(request: Request, db: Database, like: str | None = None) -> Response:
    with db.begin() as tx:
        choice, *shared = lesson_fields(_spec_like(tx, like, LessonJob))
    return render(request, "lessons.html", {"lessons": choice.children, "shared": shared})


@router.get("/methods")
def methods_page(request: Request) -> Response:
    return card_page(request, INDEX)


@router.get("/methods/{name}")
def card_page(request: Request, name: str) -> Response:
    return render(request, "method.html", {"card": find_card(name), "titles": card_titles()})


@router.get("/jobs/new")
def new_job_page(
    request: Request,
    db: Database,
    shared: Shared,
    dataset_id: Annotated[str | None, Query(alias="dataset")] = None,
    like: str | None = None,
) -> Response:
    with db.begin() as tx:
        spec = _spec_like(tx, like, TrainJob)
        offered = list(datasets.list_recent(tx, DATASETS_OFFERED, 0))
        if chosen_id := dataset_id or (spec and spec.dataset_id):
            chosen = datasets.get(tx, chosen_id)
            offered = [chosen, *(dataset for dataset in offered if dataset.id != chosen.id)]
    if not offered:
        return render(request, "welcome.html", {"samples": SAMPLES.values()})
    backbones = shared.settings.backbones
    context = {
        "datasets": offered,
        "fields": train_fields(spec, backbones),
        "unsuited": unsuited_choices(offered, backbones),
    }
    return render(request, "new_job.html", context)


@router.get("/jobs/{job_id}")
def job_page(request: Request, db: Database, job_id: str) -> Response:
    with db.begin() as tx:
        job = jobs.get(tx, job_id)
        if isinstance(job.spec, LessonJob):
            return _lesson_page(request, job, job.spec)
        dataset = datasets.get(tx, job.spec.dataset_id)
        last_event = events.heads(tx, [job.id])[job.id].last_event
    outcome = job.runs[0].outcome
    histogram = outcome.weight_histogram if outcome else None
    # With a share or a fold of the rows, only the run's outcome says how many they were.
    planned_rows = dataset.splits.train if job.spec.rows == RowChoice() else None
    train_rows = outcome.train_rows if outcome else planned_rows
    context = {
        "job": job,
        "dataset": dataset,
        # Past the limit, the page asks for a thinned curve and streams only what is newer.
        "after": last_event if last_event > MOST_EVENTS_REPLAYED else 0,
        "headline": headline(job.spec),
        "fields": train_fields(job.spec),
        "figures": for_each_theme(curve_figures, dataset),
        "train_rows": train_rows,
        "equivalents": l2_equivalents(job.spec, train_rows) if train_rows else None,
        "outcome": outcome,
        "histogram_figures": for_each_theme(histogram_figure, histogram) if histogram else None,
    }
    return render(request, "job.html", context)


def _lesson_page(request: Request, job: Job, spec: LessonJob) -> Response:
    figures = None
    if isinstance(job.result, LessonResult):
        figures = for_each_theme(lesson_figures, job.result)
    context = {
        "job": job,
        "headline": headline(spec),
        "fields": lesson_fields(spec),
        "figures": figures,
    }
    return render(request, "lesson.html", context)
