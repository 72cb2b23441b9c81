"""A run, its curve and its weights."""

from types import GenericAlias
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field, create_model
from pydantic_core import to_json

from justright.app.api.downloads import download
from justright.app.dependencies import Database, Shared
from justright.curve import Point
from justright.store import curves, deleting, runs
from justright.views import Run

router = APIRouter(prefix="/runs", tags=["runs"])

_WEIGHTS = "weights.safetensors"
_BINARY = "application/octet-stream"
_COLUMNS: dict[str, Any] = {
    name: (GenericAlias(list, field.annotation), Field(description=field.description))
    for name, field in Point.model_fields.items()
}
Curve = create_model("Curve", __doc__="One column for each figure of a point.", **_COLUMNS)


@router.get("/{run_id}")
def get_run(run_id: str, db: Database) -> Run:
    with db.begin() as tx:
        return runs.get(tx, run_id)


@router.get("/{run_id}/curve", response_model=Curve)
def get_curve(
    run_id: str, db: Database, max_points: Annotated[int | None, Query(ge=1)] = None
) -> Response:
    """The curve so far. Thinned to max_points, it keeps its spikes and marked epochs."""
    with db.begin() as tx:
        curve = curves.get(tx, run_id, max_points)
    # Not through the model, which would check each of up to millions of values again.
    return Response(to_json(curve), media_type="application/json")


@router.get(
    "/{run_id}/weights",
    response_class=StreamingResponse,
    responses={200: {"content": {_BINARY: {}}}},
)
def download_weights(run_id: str, shared: Shared) -> StreamingResponse:
    """The weights of the epoch that was kept, as a safetensors file."""
    with shared.engine.begin() as tx:
        path = runs.file_path(tx, run_id, _WEIGHTS)
    with deleting.unless_deleted(shared.engine, runs.get, run_id):
        return download(shared.artifacts.open(path), f"{run_id}.safetensors", _BINARY)
