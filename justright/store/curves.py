"""Read a run's curve as columns."""

from typing import Any

from sqlalchemy import Connection, select

from justright.curve import Point
from justright.store import runs
from justright.store.tables import point


def get(tx: Connection, run_id: str, max_points: int | None = None) -> dict[str, list[Any]]:
    """One list for each field of Point, in the order of the epochs."""
    runs.get(tx, run_id)
    names = list(Point.model_fields)
    query = select(*(point.c[name] for name in names)).where(point.c.run_id == run_id)
    rows = tx.execute(query.order_by(point.c.epoch)).all()
    curve = {name: [row[index] for row in rows] for index, name in enumerate(names)}
    if max_points is None or len(rows) <= max_points:
        return curve

    from justright.store.downsampling import downsample  # NumPy would slow the server's start

    return downsample(curve, max_points)
