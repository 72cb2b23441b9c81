"""Turn uploads and samples into stored datasets, without holding up other requests."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from sqlalchemy import Engine
from starlette.datastructures import UploadFile

from justright.data.info import Inspection
from justright.data.samples import build_sample
from justright.settings import Settings
from justright.spec.datasets import DatasetOptions
from justright.store import datasets
from justright.store.artifacts import Artifacts
from justright.views import Dataset

T = TypeVar("T")

_AT_ONCE = 2  # each holds a whole table in memory
_NAME_LENGTH = 200


class DatasetIntake:
    """The reader is imported on first use, because Polars would slow the server's start."""

    def __init__(self, settings: Settings, engine: Engine, artifacts: Artifacts) -> None:
        self._settings = settings
        self._engine = engine
        self._artifacts = artifacts
        self._limiter = CapacityLimiter(_AT_ONCE)

    async def inspect(self, file: UploadFile) -> Inspection:
        def work(scratch: Path) -> Inspection:
            from justright.data.reading import inspect_file

            return inspect_file(save_upload(file, scratch), name_of(file))

        return await self._in_thread(work)

    async def add_upload(self, file: UploadFile, options: DatasetOptions) -> Dataset:
        def work(scratch: Path) -> Dataset:
            from justright.data.building import build_dataset

            folder = scratch / "dataset"
            folder.mkdir()
            info = build_dataset(save_upload(file, scratch), name_of(file), options, folder)
            return datasets.add(self._engine, self._artifacts, info, folder)

        return await self._in_thread(work)

    async def add_sample(self, name: str) -> Dataset:
        def work(scratch: Path) -> Dataset:
            info = build_sample(name, scratch)
            return datasets.add(self._engine, self._artifacts, info, scratch)

        return await self._in_thread(work)

    async def _in_thread(self, work: Callable[[Path], T]) -> T:
        def with_scratch() -> T:
            with TemporaryDirectory(dir=self._settings.folder("tmp")) as scratch:
                return work(Path(scratch))

        return await to_thread.run_sync(with_scratch, limiter=self._limiter)


def save_upload(file: UploadFile, scratch: Path) -> Path:
    """The user's name for the file never becomes part of a path."""
    path = scratch / "upload"
    with path.open("wb") as copy:
        shutil.copyfileobj(file.file, copy, 2**20)
    file.file.close()
    return path


def name_of(file: UploadFile) -> str:
    name = (file.filename or "").replace("\\", "/").rpartition("/")[2]
    return "".join(filter(str.isprintable, name))[-_NAME_LENGTH:] or "upload"
