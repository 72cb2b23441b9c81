"""Datasets: a row that describes each, and a folder in the artifact store."""

from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Row, select

from justright.data.info import DatasetInfo
from justright.errors import NotFound
from justright.models import Reveal
from justright.store import reveals
from justright.store.artifacts import Artifacts
from justright.store.sql import insert_if_new, new_id
from justright.store.tables import dataset
from justright.views import Dataset


def add(engine: Engine, artifacts: Artifacts, info: DatasetInfo, source: Path) -> Dataset:
    """Store a built dataset. If its id is there already, that one stands."""
    with engine.begin() as tx:
        if _find(tx, info.id):
            return get(tx, info.id)

    # A folder of its own: a simultaneous upload must not overwrite files that a worker reads.
    folder = f"datasets/{info.id}.{new_id()}"
    row = {"id": info.id, "name": info.name, "info": info, "folder": folder}
    try:
        artifacts.put_folder(source, folder)
        with engine.begin() as tx:
            tx.execute(insert_if_new(tx, dataset).values(row))
            stored = _require(tx, info.id)
    except BaseException:
        artifacts.discard(folder)
        raise
    if stored.folder != folder:
        artifacts.discard(folder)
    return _view(stored, {})


def get(tx: Connection, dataset_id: str) -> Dataset:
    return _view(_require(tx, dataset_id), reveals.of_datasets(tx, [dataset_id]))


def folder_of(tx: Connection, dataset_id: str) -> str:
    return str(_require(tx, dataset_id).folder)


def list_recent(tx: Connection, limit: int = 50, offset: int = 0) -> list[Dataset]:
    query = select(dataset).order_by(dataset.c.created_at.desc(), dataset.c.id)
    rows = tx.execute(query.limit(limit).offset(offset)).all()
    revealed = reveals.of_datasets(tx, [row.id for row in rows])
    return [_view(row, revealed) for row in rows]


def _find(tx: Connection, dataset_id: str) -> Row[Any] | None:
    return tx.execute(select(dataset).where(dataset.c.id == dataset_id)).first()


def _require(tx: Connection, dataset_id: str) -> Row[Any]:
    if found := _find(tx, dataset_id):
        return found
    raise NotFound(f"There is no dataset {dataset_id!r}. Upload a file, or pick a sample.")


def _view(row: Row[Any], revealed: dict[str, list[Reveal]]) -> Dataset:
    return Dataset(**row.info, created_at=row.created_at, reveals=revealed.get(row.id, []))
