"""The pages. They only read: every change goes from the browser through the REST API."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from justright.app.dependencies import Database
from justright.app.pages import job_pages, new_job
from justright.app.pages.cards import INDEX, card_titles, find_card
from justright.app.pages.rendering import render
from justright.app.pages.settings_text import headline, lesson_fields
from justright.data.samples import SAMPLES
from justright.spec.jobs import LessonJob
from justright.store import datasets, jobs

router = APIRouter(include_in_schema=False)
router.include_router(new_job.router)  # first, or "new" would be read as a job's id
router.include_router(job_pages.router)

PAGE_SIZE = 25

PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
Row = TypeVar("Row")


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
        spec = jobs.get(tx, like).spec if like else None
    choice, *shared = lesson_fields(spec if isinstance(spec, LessonJob) else None)
    return render(request, "lessons.html", {"lessons": choice.children, "shared": shared})


@router.get("/methods")
def methods_page(request: Request) -> Response:
    return card_page(request, INDEX)


@router.get("/methods/{name}")
def card_page(request: Request, name: str) -> Response:
    return render(request, "method.html", {"card": find_card(name), "titles": card_titles()})
