"""Make, read, test and download models."""

from anyio import to_thread
from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from justright.app.api import predictions
from justright.app.api.downloads import download
from justright.app.auth import Calling
from justright.app.dependencies import Database, Limit, Offset, Shared
from justright.certificates import Certificate, Verification
from justright.models import SUFFIXES, ChosenRuns, DownloadFormat, Model, ModelSummary, Revealed
from justright.store import deleting, models

router = APIRouter(prefix="/models", tags=["models"])
router.include_router(predictions.router)

_MEDIA_TYPES = {
    "bundle": "application/zip",
    "compressed": "application/octet-stream",
    "certificate": "application/json",
}


@router.post("", status_code=201)
async def make_model(chosen: ChosenRuns, shared: Shared) -> Model:
    """Average runs of one dataset, calibrate, and export."""
    return await to_thread.run_sync(shared.desk.make, chosen, limiter=shared.desk.long_work)


@router.get("")
def list_models(
    db: Database, limit: Limit = 50, offset: Offset = 0, dataset_id: str | None = None
) -> list[ModelSummary]:
    with db.begin() as tx:
        return models.list_recent(tx, limit, offset, dataset_id)


@router.get("/{model_id}")
def get_model(model_id: str, db: Database) -> Model:
    with db.begin() as tx:
        return models.get(tx, model_id)


@router.delete("/{model_id}", status_code=204)
def delete_model(model_id: str, shared: Shared) -> None:
    """Delete it with its files. 409 while a job compresses it. Its test reveals stay on record."""
    deleting.remove(shared.engine, shared.artifacts, deleting.model_rows, model_id)


@router.post("/{model_id}/test")
async def reveal_test_score(model_id: str, caller: Calling, shared: Shared) -> Revealed:
    """Score the model on the sealed test rows. Every call is recorded on the dataset."""
    desk = shared.desk
    return await to_thread.run_sync(desk.reveal, model_id, caller.name, limiter=desk.long_work)


@router.post("/{model_id}/verify")
async def verify_certificate(
    model_id: str, shared: Shared, certificate: Certificate | None = None
) -> Verification:
    """Work the model's bound out again, or a certificate that is sent. It reads no test rows."""
    desk = shared.desk
    return await to_thread.run_sync(desk.verify, model_id, certificate, limiter=desk.long_work)


@router.get(
    "/{model_id}/download",
    response_class=StreamingResponse,
    responses={200: {"content": {each: {} for each in _MEDIA_TYPES.values()}}},
)
def download_model(
    model_id: str, shared: Shared, format: DownloadFormat = "bundle"
) -> StreamingResponse:
    """The bundle: ONNX, safetensors, preprocessing, calibration and a model card.

    With `format=compressed` or `format=certificate`, that file alone.
    """
    desk = shared.desk
    file = desk.bundle(model_id) if format == "bundle" else desk.one_file(model_id, format)
    return download(file, f"{model_id}{SUFFIXES[format]}", _MEDIA_TYPES[format])
