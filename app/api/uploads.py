"""A file is uploaded once, and then read with whichever options."""

from typing import Annotated

from fastapi import APIRouter, File, UploadFile

from justright.app.dependencies import Shared
from justright.data.info import Inspection
from justright.spec.datasets import DatasetOptions
from justright.spec.reading import ReadOptions
from justright.views import Dataset, Upload

router = APIRouter(tags=["datasets"])


@router.post("/uploads", status_code=201)
async def upload_file(file: Annotated[UploadFile, File()], shared: Shared) -> Upload:
    """Store a file without reading it. It is kept for a day, or for as long as a dataset of it."""
    return await shared.intake.keep(file)


@router.post("/uploads/{upload_id}/inspect")
async def inspect_upload(upload_id: str, options: ReadOptions, shared: Shared) -> Inspection:
    """Say how it is read with these options."""
    return await shared.intake.inspect_kept(upload_id, options)


@router.post("/uploads/{upload_id}/datasets", status_code=201)
async def make_dataset(upload_id: str, options: DatasetOptions, shared: Shared) -> Dataset:
    """Read, type and split it."""
    return await shared.intake.add_kept(upload_id, options)
