"""The pages of models. They show a test score that is on record, and never ask for one."""

from functools import partial
from heapq import nlargest
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response

from justright.app.dependencies import Database, Shared
from justright.app.pages.paging import PageNumber, page_of
from justright.app.pages.rendering import render
from justright.app.pages.settings_text import device_field, headline, own_fields
from justright.charts import models as charts
from justright.charts.theme import for_each_theme
from justright.models import ConformalCalibration, Confusion, Model
from justright.serving.bundle import PREPROCESSING_FILE
from justright.spec.compress import CompressJob
from justright.spec.jobs import TrainJob
from justright.store import datasets, deleting, jobs, models

router = APIRouter(include_in_schema=False)

MISTAKES_LISTED = 8


class Mistake(NamedTuple):
    true: str
    predicted: str
    times: int
    rows: int  # of the true class


@router.get("/models")
def models_page(request: Request, db: Database, page: PageNumber = 1) -> Response:
    with db.begin() as tx:
        listed = page_of(models.list_recent, tx, page)
    return render(request, "models.html", {"page": listed})


@router.get("/models/{model_id}")
def model_page(
    request: Request, shared: Shared, model_id: str, like: str | None = None
) -> Response:
    # It needs Polars, which would slow the server's start.
    from justright.app.pages.row_form import row_fields

    with shared.engine.begin() as tx:
        model, folder = models.get(tx, model_id), models.folder_of(tx, model_id)
        dataset = datasets.get(tx, model.dataset_id)
        job = jobs.get(tx, model.job_id) if model.job_id else None
        cloned = jobs.get(tx, like).spec if like else None
    fields = []
    if model.takes == "table":
        with deleting.unless_deleted(shared.engine, models.folder_of, model_id):
            fields = row_fields(shared.artifacts.read(f"{folder}/{PREPROCESSING_FILE}"))
    confusion = model.test.confusion if model.test else None
    context = {
        "model": model,
        "dataset": dataset,
        "job": job,
        "headlines": {
            member.run_id: headline(TrainJob(dataset_id=dataset.id, **dict(member.spec)))
            for member in model.members
        },
        "figures": _figures(model),
        "mistakes": _commonest_mistakes(confusion) if confusion else [],
        "has_many_classes": len(model.classes) > charts.MOST_CLASSES_WITH_COUNTS,
        "row_fields": fields,
        "compress_fields": own_fields(CompressJob, cloned),
        "device": device_field(cloned),
    }
    return render(request, "model.html", context)


def _figures(model: Model) -> dict[str, Any]:
    calibration, test = model.calibration, model.test
    if isinstance(calibration, ConformalCalibration):
        draw = {
            each.target: partial(charts.residual_figure, half_width=each.half_width)
            for each in calibration.targets
        }
        scores = test.targets if test else []
        residuals = {each.target: for_each_theme(draw[each.target], each) for each in scores}
        return {"residuals": residuals}
    figures = {"calibration": for_each_theme(charts.calibration_figure, calibration)}
    if test and test.confusion and test.reliability:
        figures["confusion"] = for_each_theme(charts.confusion_figure, test.confusion)
        figures["reliability"] = for_each_theme(charts.reliability_figure, test.reliability)
    return figures


def _commonest_mistakes(confusion: Confusion) -> list[Mistake]:
    mistakes = (
        Mistake(true, predicted, times, sum(row))
        for true, row in zip(confusion.classes, confusion.counts, strict=True)
        for predicted, times in zip(confusion.classes, row, strict=True)
        if times and predicted != true
    )
    return nlargest(MISTAKES_LISTED, mistakes, key=lambda mistake: mistake.times)
