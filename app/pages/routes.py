"""The pages. They only read: every change goes from the browser through the REST API."""

from fastapi import APIRouter, Request, Response

from justright.app.dependencies import Database
from justright.app.pages import dataset_pages, job_pages, new_job, token_page
from justright.app.pages.cards import INDEX, card_titles, find_card
from justright.app.pages.paging import PageNumber, page_of
from justright.app.pages.rendering import render
from justright.app.pages.settings_text import headline, lesson_fields
from justright.data.samples import SAMPLES
from justright.spec.jobs import LessonJob
from justright.store import jobs, turns, workers

router = APIRouter(include_in_schema=False)
router.include_router(new_job.router)  # first, or "new" would be read as a job's id
router.include_router(job_pages.router)
router.include_router(dataset_pages.router)
router.include_router(token_page.router)


@router.get("/")
def jobs_page(request: Request, db: Database, page: PageNumber = 1) -> Response:
    with db.begin() as tx:
        listed = page_of(jobs.list_recent, tx, page)
    if page == 1 and not listed.rows:
        return render(request, "welcome.html", {"samples": SAMPLES.values()})
    return render(request, "jobs.html", {"page": listed, "headline": headline})


@router.get("/workers")
def workers_page(request: Request, db: Database) -> Response:
    with db.begin() as tx:
        context = {"workers": workers.list_all(tx), "queued": len(turns.places(tx))}
    return render(request, "workers.html", context)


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
