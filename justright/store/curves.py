"""Read a run's curve as columns, or a job's curves with one band for each setting."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from typing import Any

from sqlalchemy import Connection, select

from justright.curve import Point
from justright.findings import SettingCurves
from justright.store import runs
from justright.store.jobs import no_such_job
from justright.store.tables import job, point, run


def get(tx: Connection, run_id: str, max_points: int | None = None) -> dict[str, list[Any]]:
    """One list for each field of Point, in the order of the epochs."""
    if tx.scalar(select(run.c.id).where(run.c.id == run_id)) is None:
        raise runs.no_such_run(run_id)
    names = list(Point.model_fields)
    query = select(*(point.c[name] for name in names)).where(point.c.run_id == run_id)
    rows = tx.execute(query.order_by(point.c.epoch)).all()
    curve = {name: [row[index] for row in rows] for index, name in enumerate(names)}
    if max_points is None or len(rows) <= max_points:
        return curve

    from justright.store.downsampling import downsample  # NumPy would slow the server's start

    return downsample(curve, max_points)


def of_settings(
    tx: Connection, job_id: str, figures: Sequence[str], max_points: int
) -> list[SettingCurves]:
    """The settings that have a point so far, in the order of the plan."""
    from justright.analysis.bands import RunCurve, bands  # NumPy would slow the server's start

    if tx.scalar(select(job.c.id).where(job.c.id == job_id)) is None:
        raise no_such_job(job_id)
    query = select(run.c.id, run.c.label, run.c.setting, run.c.state, run.c.epoch)
    members = tx.execute(query.where(run.c.job_id == job_id).order_by(run.c.position)).all()
    stride = max(1, ceil(max((each.epoch for each in members), default=0) / (max_points - 1)))
    wanted = (point.c.epoch % stride == 0) | (point.c.epoch == 1) | (point.c.epoch == run.c.epoch)
    points: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
    for row in tx.execute(
        select(point.c.run_id, point.c.epoch, *(point.c[name] for name in figures))
        .select_from(run.join(point))
        .where(run.c.job_id == job_id, wanted)
        .order_by(point.c.run_id, point.c.epoch)
    ):
        points[row[0]].append(row[1:])

    groups: defaultdict[str, list[RunCurve]] = defaultdict(list)
    for each in members:
        if each.id in points:
            # A diverged run's last value would drown the others, so it is not carried on.
            groups[each.label].append(RunCurve(points[each.id], each.state == "succeeded"))
    settings = {each.label: each.setting for each in members}
    return [
        SettingCurves(
            label=label,
            setting=settings[label],
            epoch=epochs,
            runs=reached,
            figures=dict(zip(figures, found, strict=True)),
        )
        for label, curves in groups.items()
        for epochs, reached, found in [bands(curves, stride)]
    ]
