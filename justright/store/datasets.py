"""Datasets: a row that describes each, and a folder in the artifact store."""

from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Row, select, update
from sqlalchemy.exc import IntegrityError

from justright.data.info import DatasetInfo
from justright.errors import Conflict, NotFound
from justright.models import Reveal
from justright.store import families, reveals
from justright.store.artifacts import Artifacts
from justright.store.folders import add_once
from justright.store.tables import dataset
from justright.views import Dataset


def add(
    engine: Engine,
    artifacts: Artifacts,
    info: DatasetInfo,
    source: Path,
    upload_id: str | None = None,
) -> Dataset:
    """Store a built dataset. If its id is there already, that one stands."""
    with engine.begin() as tx:
        is_new = _find(tx, info.id) is None
        origin = {"upload_id": upload_id, "family": families.of_new_dataset(tx, info, upload_id)}
    if is_new:
        row = {"id": info.id, "name": info.name, "info": info, **origin}
        try:
            add_once(engine, artifacts, dataset, row, source)
        except IntegrityError as error:
            raise Conflict(
                f"{info.name} was deleted with its last dataset just now. Upload it again."
            ) from error
    with engine.begin() as tx:
        return get(tx, info.id)


def first_of_family(tx: Connection, info: DatasetInfo, upload_id: str) -> Row[str, str] | None:
    """The id and folder of the oldest dataset with this file and target."""
    query = select(dataset.c.id, dataset.c.folder).order_by(dataset.c.created_at, dataset.c.id)
    family = families.of_new_dataset(tx, info, upload_id)
    return tx.execute(query.where(dataset.c.family == family).limit(1)).first()


def hold(tx: Connection, dataset_id: str) -> Row[Any]:
    """Until the commit, nobody else deletes it or one of its jobs or models.

    Whoever starts to use one of those holds their dataset first, and before any job's lock.
    """
    tx.execute(update(dataset).where(dataset.c.id == dataset_id).values(name=dataset.c.name))
    return _require(tx, dataset_id)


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
    return Dataset(
        **row.info,
        upload_id=row.upload_id,
        created_at=row.created_at,
        reveals=revealed.get(row.id, []),
    )
