"""Datasets and samples."""

from typing import Annotated

from fastapi import APIRouter, File, Form, Response, UploadFile

from justright.app.dependencies import Database, Limit, Offset, Shared
from justright.data.folder import THUMBNAILS_FILE
from justright.data.info import Inspection
from justright.data.samples import SAMPLES
from justright.errors import NotFound
from justright.spec.datasets import DatasetOptions
from justright.store import datasets
from justright.views import Dataset, Sample

router = APIRouter(tags=["datasets"])

_PNG = "image/png"


class Upload(DatasetOptions):
    """A file, and the choices that go with it."""

    file: UploadFile

    def options(self) -> DatasetOptions:
        return DatasetOptions(**self.model_dump(exclude={"file"}, exclude_unset=True))


@router.post("/datasets", status_code=201)
async def upload_dataset(
    upload: Annotated[Upload, Form(media_type="multipart/form-data")], shared: Shared
) -> Dataset:
    """Read, type and split a file. The same content with the same choices gets the same id."""
    return await shared.intake.add_upload(upload.file, upload.options())


@router.post("/datasets/inspect")
async def inspect_file(file: Annotated[UploadFile, File()], shared: Shared) -> Inspection:
    """Say how a file is read, and store nothing."""
    return await shared.intake.inspect(file)


@router.get("/datasets")
def list_datasets(db: Database, limit: Limit = 50, offset: Offset = 0) -> list[Dataset]:
    with db.begin() as tx:
        return datasets.list_recent(tx, limit, offset)


@router.get("/datasets/{dataset_id}")
def get_dataset(dataset_id: str, db: Database) -> Dataset:
    with db.begin() as tx:
        return datasets.get(tx, dataset_id)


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
    sheet = b"".join(shared.artifacts.read_chunks(f"{folder}/{THUMBNAILS_FILE}"))
    return Response(sheet, media_type=_PNG)


@router.get("/samples")
def list_samples() -> list[Sample]:
    """The datasets that need no upload."""
    return [Sample.model_validate(sample, from_attributes=True) for sample in SAMPLES.values()]


@router.post("/samples/{name}", status_code=201)
async def add_sample(name: str, shared: Shared) -> Dataset:
    """Make a dataset of a sample."""
    return await shared.intake.add_sample(name)
