"""The list of datasets, and the page that shows how one was read."""

from typing import get_args

from fastapi import APIRouter, Request, Response

from justright.app.api.datasets import get_profile
from justright.app.dependencies import Database, Shared
from justright.app.pages.paging import PageNumber, page_of
from justright.app.pages.rendering import render
from justright.data.decisions import decisions, sampled
from justright.data.samples import SAMPLES
from justright.spec.reading import ColumnKind
from justright.store import datasets
from justright.views import Dataset

router = APIRouter(include_in_schema=False)

COLUMNS_AT_ONCE = 60


@router.get("/datasets")
def datasets_page(request: Request, db: Database, page: PageNumber = 1) -> Response:
    with db.begin() as tx:
        listed = page_of(datasets.list_recent, tx, page)
    return render(request, "datasets.html", {"page": listed, "samples": SAMPLES.values()})


@router.get("/datasets/{dataset_id}")
def dataset_page(
    request: Request, shared: Shared, dataset_id: str, search: str = "", page: PageNumber = 1
) -> Response:
    with shared.engine.begin() as tx:
        dataset = datasets.get(tx, dataset_id)
    first_column = (page - 1) * COLUMNS_AT_ONCE
    profile = get_profile(dataset_id, shared, search, COLUMNS_AT_ONCE, first_column)
    context = {
        "dataset": dataset,
        "decisions": decisions(dataset),
        "profile": profile,
        "sampled": sampled(dataset, profile.sampled_rows),
        "roles": _roles(dataset),
        "kinds": get_args(ColumnKind),
        "search": search,
        "page": page,
        "first_column": first_column,
    }
    return render(request, "dataset.html", context)


def _roles(dataset: Dataset) -> dict[str, str]:
    """The columns that cannot be features."""
    role = {"given": "split", "group": "group"}.get(dataset.split_by)
    divider = {dataset.split_column: role} if dataset.split_column and role else {}
    return divider | dict.fromkeys(dataset.targets, "target")
