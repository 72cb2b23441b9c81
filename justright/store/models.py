"""Models: a row that describes each, and its bundle's folder in the artifact store."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, insert, select

from justright.errors import NotFound
from justright.models import Model, ModelInfo, ModelSummary
from justright.store import reveals
from justright.store.artifacts import Artifacts
from justright.store.tables import model


@dataclass(frozen=True)
class StoredModel:
    """Its files are in the store. It exists once `add` has named them."""

    info: ModelInfo
    folder: str


def store_files(
    artifacts: Artifacts, folder: str, info: ModelInfo, files: Mapping[str, bytes]
) -> StoredModel:
    for name, content in files.items():
        artifacts.write(f"{folder}/{name}", content)
    return StoredModel(info, folder)


def add(tx: Connection, stored: StoredModel) -> None:
    info = stored.info
    summary = info.model_dump(mode="json", include=set(ModelSummary.model_fields))
    row = {"id": info.id, "dataset_id": info.dataset_id, "summary": summary, "info": info}
    tx.execute(insert(model).values(**row, job_id=info.job_id, folder=stored.folder))


def get(tx: Connection, model_id: str) -> Model:
    info = _require(tx, model_id, model.c.info).info
    return Model(**info, test=reveals.latest_of_model(tx, model_id))


def folder_of(tx: Connection, model_id: str) -> str:
    return str(_require(tx, model_id, model.c.folder).folder)


def dataset_of(tx: Connection, model_id: str) -> str:
    return str(_require(tx, model_id, model.c.dataset_id).dataset_id)


def list_recent(
    tx: Connection, limit: int = 50, offset: int = 0, dataset_id: str | None = None
) -> list[ModelSummary]:
    query = select(model.c.summary).order_by(model.c.created_at.desc(), model.c.id)
    if dataset_id is not None:
        query = query.where(model.c.dataset_id == dataset_id)
    return [ModelSummary(**each) for each in tx.scalars(query.limit(limit).offset(offset))]


def _require(tx: Connection, model_id: str, column: ColumnElement[Any]) -> Row[Any]:
    if found := tx.execute(select(column).where(model.c.id == model_id)).first():
        return found
    raise NotFound(f"There is no model {model_id!r}. A finished job names its own as model_id.")
