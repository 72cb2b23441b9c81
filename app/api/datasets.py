"""Datasets and samples."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response, UploadFile

from justright.app.dependencies import Database, Limit, Offset, Shared
from justright.data.folder import SAMPLE_FILE, THUMBNAILS_FILE
from justright.data.info import Inspection
from justright.data.profile import Profile
from justright.data.samples import SAMPLES
from justright.errors import NotFound
from justright.spec.datasets import DatasetOptions
from justright.store import datasets, deleting
from justright.views import Dataset, Sample

router = APIRouter(tags=["datasets"])

_PNG = "image/png"
_MULTIPART = Form(media_type="multipart/form-data")


class FileForm(DatasetOptions):
    """A file, and the choices that go with it."""

    file: UploadFile


@router.post("/datasets", status_code=201)
async def upload_dataset(upload: Annotated[FileForm, _MULTIPART], shared: Shared) -> Dataset:
    """Read, type and split a file. The same content with the same choices gets the same id."""
    options = DatasetOptions(**upload.model_dump(exclude={"file"}))
    return await shared.intake.add_file(upload.file, options)


@router.post("/datasets/inspect")
async def inspect_file(upload: Annotated[FileForm, _MULTIPART], shared: Shared) -> Inspection:
    """Say how a file is read, and store nothing."""
    return await shared.intake.inspect_file(upload.file, upload)


@router.post("/datasets/{dataset_id}/revise", status_code=201)
async def revise_dataset(dataset_id: str, changes: DatasetOptions, shared: Shared) -> Dataset:
    """Make a new dataset of the same file. Options that are left out stay as they were."""
    return await shared.intake.revise(dataset_id, changes)


@router.get("/datasets")
def list_datasets(db: Database, limit: Limit = 50, offset: Offset = 0) -> list[Dataset]:
    with db.begin() as tx:
        return datasets.list_recent(tx, limit, offset)


@router.get("/datasets/{dataset_id}")
def get_dataset(dataset_id: str, db: Database) -> Dataset:
    with db.begin() as tx:
        return datasets.get(tx, dataset_id)


@router.delete("/datasets/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: str, shared: Shared) -> None:
    """Delete it, and its upload unless another dataset needs that. 409 if it has jobs or models."""
    deleting.remove(shared.engine, shared.artifacts, deleting.dataset_rows, dataset_id)


@router.get("/datasets/{dataset_id}/profile")
def get_profile(
    dataset_id: str,
    shared: Shared,
    search: Annotated[str, Query(description="Only the columns whose name holds this.")] = "",
    limit: Annotated[int, Query(ge=1, le=1000, description="How many columns.")] = 50,
    offset: Offset = 0,
) -> Profile:
    """A preview and a histogram of each column, from train and validation rows."""
    # Polars would slow the server's start.
    from justright.data.profiling import read_profile

    with shared.engine.begin() as tx:
        dataset, folder = datasets.get(tx, dataset_id), datasets.folder_of(tx, dataset_id)
    with deleting.unless_deleted(shared.engine, datasets.folder_of, dataset_id):
        sample = shared.artifacts.read(f"{folder}/{SAMPLE_FILE}")
    return read_profile(sample, dataset, search, offset, limit)


@router.get(
    "/datasets/{dataset_id}/thumbnails",
    response_class=Response,
    responses={200: {"content": {_PNG: {}}}},
)
def get_thumbnails(dataset_id: str, shared: Shared) -> Response:
    """A sprite sheet of training images, laid out as the dataset's `thumbnails` says."""
    with shared.engine.begin() as tx:
        dataset, folder = datasets.get(tx, dataset_id), datasets.folder_of(tx, dataset_id)
    if dataset.thumbnails is None:
        raise NotFound(f"{dataset.name} is a table, and only images have thumbnails.")
    with deleting.unless_deleted(shared.engine, datasets.folder_of, dataset_id):
        sheet = shared.artifacts.read(f"{folder}/{THUMBNAILS_FILE}")
    return Response(sheet, media_type=_PNG)


@router.get("/samples")
def list_samples() -> list[Sample]:
    """The datasets that need no upload."""
    return [Sample.model_validate(sample, from_attributes=True) for sample in SAMPLES.values()]


@router.post("/samples/{name}", status_code=201)
async def add_sample(name: str, shared: Shared) -> Dataset:
    """Make a dataset of a sample."""
    return await shared.intake.add_sample(name)
