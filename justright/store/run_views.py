"""Runs as the API gives them: with their markers, and a diagnosis from three of their points."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from justright.analysis.diagnosis import Course, Losses, diagnose
from justright.curve import Markers, RunOutcome
from justright.data.info import DatasetInfo
from justright.pipeline.footprint import footprint
from justright.spec.runs import RunSpec
from justright.store.tables import dataset, job, point, run
from justright.views import Run

_LOSSES = ("epoch", "train_loss", "val_loss")
# Most of an outcome's size, and of no use in a list of many runs.
_DETAILS = {"weight_histogram": None, "column_weights": None}


def of_one_job(tx: Connection, which: ColumnElement[bool]) -> list[Run]:
    rows = tx.execute(_query().where(which)).mappings().all()
    if not rows:
        return []
    of_job = select(dataset.c.info).select_from(job.join(dataset))
    info = DatasetInfo.model_validate(tx.scalar(of_job.where(job.c.id == rows[0]["job_id"])))
    return [_view(dict(row), info, brief=len(rows) > 1) for row in rows]


@cache
def _query() -> Select[*tuple[Any, ...]]:
    last, kept, earlier = (point.alias(name) for name in ("last", "kept", "earlier"))
    # Not every epoch need have a point.
    so_far = (point.c.run_id == run.c.id, point.c.epoch <= run.c.epoch * 3 // 4)
    three_quarters = select(func.max(point.c.epoch)).where(*so_far).correlate(run).scalar_subquery()
    epochs = {last: run.c.epoch, kept: last.c.best_epoch, earlier: three_quarters}
    joined: Any = run
    for each, epoch in epochs.items():
        joined = joined.outerjoin(each, (each.c.run_id == run.c.id) & (each.c.epoch == epoch))
    own = [run.c[name] for name in (*Run.model_fields, "spec", "job_id") if name in run.c]
    markers = [last.c[name] for name in Markers.model_fields]
    losses = [each.c[name].label(f"{each.name}_{name}") for each in epochs for name in _LOSSES]
    return select(*own, *markers, *losses).select_from(joined).order_by(run.c.position)


def _view(row: dict[str, Any], info: DatasetInfo, brief: bool) -> Run:
    spec = RunSpec.model_validate(row["spec"])
    outcome = row["outcome"] and RunOutcome.model_validate(
        row["outcome"] | (_DETAILS if brief else {})
    )
    stop_reason = outcome.stop_reason if outcome else None
    diagnosis = None
    if row["stage"] is None and (row["epoch"] or stop_reason == "diverged"):
        losses = (_losses(row, name) for name in ("kept", "last", "earlier"))
        parameters = outcome.parameters if outcome else footprint(spec, info).parameters
        diagnosis = diagnose(spec, Course(row["epoch"], stop_reason, *losses), info, parameters)
    fold = spec.rows.fold if spec.rows.folds > 1 else None
    derived = {"seed": spec.seed, "fold": fold, "outcome": outcome, "diagnosis": diagnosis}
    return Run.model_validate(row | derived)


def _losses(row: Mapping[str, Any], prefix: str) -> Losses | None:
    values = [row[f"{prefix}_{name}"] for name in _LOSSES]
    return None if None in values else Losses(*values)
