"""The form of a new job: one network, a study, auto or a certificate."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from justright.app.dependencies import Database, Shared
from justright.app.pages.job_pages import job_of_run
from justright.app.pages.rendering import render
from justright.app.pages.settings_text import PRESET_TITLES, device_field, own_fields, train_fields
from justright.app.pages.suitability import unsuited_choices
from justright.data.samples import SAMPLES
from justright.spec.certify import CertifyJob
from justright.spec.compress import CompressJob
from justright.spec.jobs import AutoJob, LessonJob, TrainJob
from justright.spec.paths import FIELDS
from justright.spec.runs import RunSpec
from justright.spec.study import Range, StudyJob
from justright.store import datasets, jobs

router = APIRouter(include_in_schema=False)

DATASETS_OFFERED = 100


@dataclass(frozen=True)
class VaryRow:
    path: str
    form: Literal["list", "range", "log"]
    text: str


@router.get("/jobs/new")
def new_job_page(
    request: Request,
    db: Database,
    shared: Shared,
    dataset_id: Annotated[str | None, Query(alias="dataset")] = None,
    kind: Literal["train", "study", "auto", "certify"] | None = None,
    like: str | None = None,
    like_run: str | None = None,
) -> Response:
    with db.begin() as tx:
        spec = _spec_like(tx, like, like_run)
        offered = list(datasets.list_recent(tx, DATASETS_OFFERED, 0))
        if chosen_id := dataset_id or (spec and spec.dataset_id):
            chosen = datasets.get(tx, chosen_id)
            offered = [chosen, *(dataset for dataset in offered if dataset.id != chosen.id)]
    if not offered:
        return render(request, "welcome.html", {"samples": SAMPLES.values()})
    backbones = shared.settings.backbones
    rows = _vary_rows(spec) if isinstance(spec, StudyJob) else []
    context = {
        "kind": kind or (spec.kind if spec else "train"),
        "datasets": offered,
        "fields": train_fields(spec if isinstance(spec, RunSpec) else None, backbones),
        "study": own_fields(StudyJob, spec),
        "auto": own_fields(AutoJob, spec),
        "certify": own_fields(CertifyJob, spec, backbones),
        "device": device_field(spec),
        "presets": PRESET_TITLES,
        "vary_rows": rows,
        "paths": _paths_offered({row.path for row in rows}),
        "unsuited": unsuited_choices(offered, backbones),
    }
    return render(request, "new_job.html", context)


def _spec_like(
    tx: Connection, job_id: str | None, run_id: str | None
) -> TrainJob | StudyJob | AutoJob | CertifyJob | None:
    """The settings that the form starts from."""
    job = job_of_run(tx, run_id) if run_id else jobs.get(tx, job_id) if job_id else None
    return None if job is None or isinstance(job.spec, LessonJob | CompressJob) else job.spec


def _vary_rows(spec: StudyJob) -> list[VaryRow]:
    return [
        VaryRow(path, "log" if values.log else "range", f"{values.low!r} to {values.high!r}")
        if isinstance(values, Range)
        else VaryRow(path, "list", json.dumps(values, ensure_ascii=False)[1:-1])
        for path, values in spec.vary.items()
    ]


def _paths_offered(in_use: set[str]) -> dict[str, dict[str, str]]:
    """Each path's description, by the part of the spec that it leads into."""
    parts: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for path, field in FIELDS.items():
        if path in in_use or ("." in path and not path.startswith("rows.fold")):
            parts[path.partition(".")[0]][path] = field.description or ""
    return parts
