"""Turn uploads and samples into stored datasets, without holding up other requests."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from sqlalchemy import Engine
from starlette.datastructures import UploadFile

from justright.data.folder import ROW_SPLITS_FILE
from justright.data.info import DatasetInfo, Inspection
from justright.data.samples import save_sample
from justright.settings import Settings
from justright.spec.datasets import DatasetOptions
from justright.spec.reading import ReadOptions
from justright.store import datasets, deleting, uploads
from justright.store.artifacts import Artifacts
from justright.views import Dataset, Upload

T = TypeVar("T")

_AT_ONCE = 2  # each holds a whole table in memory
_NAME_LENGTH = 200
_FULL_BELOW_BYTES = 2**20


class DatasetIntake:
    """The reader is imported on first use, because Polars would slow the server's start."""

    def __init__(self, settings: Settings, engine: Engine, artifacts: Artifacts) -> None:
        self._settings = settings
        self._engine = engine
        self._artifacts = artifacts
        self._limiter = CapacityLimiter(_AT_ONCE)

    async def keep(self, file: UploadFile) -> Upload:
        # Copying needs no memory, so it does not wait for the tables that are being read.
        return await self._in_thread(
            lambda scratch: self._keep(save_upload(file, scratch), name_of(file)), limited=False
        )

    async def inspect_file(self, file: UploadFile, options: ReadOptions) -> Inspection:
        return await self._in_thread(
            lambda scratch: _inspect(save_upload(file, scratch), name_of(file), options)
        )

    async def inspect_kept(self, upload_id: str, options: ReadOptions) -> Inspection:
        return await self._in_thread(
            lambda scratch: _inspect(*self._kept(upload_id, scratch), options)
        )

    async def add_file(self, file: UploadFile, options: DatasetOptions) -> Dataset:
        return await self._in_thread(
            lambda scratch: self._add(save_upload(file, scratch), name_of(file), options)
        )

    async def add_kept(self, upload_id: str, options: DatasetOptions) -> Dataset:
        return await self._in_thread(
            lambda scratch: self._add(*self._kept(upload_id, scratch), options, upload_id)
        )

    async def add_sample(self, name: str) -> Dataset:
        def work(scratch: Path) -> Dataset:
            path = scratch / uploads.FILE
            return self._add(path, name, save_sample(name, path))

        return await self._in_thread(work)

    async def revise(self, dataset_id: str, changes: DatasetOptions) -> Dataset:
        def work(scratch: Path) -> Dataset:
            with self._engine.begin() as tx:
                old = datasets.get(tx, dataset_id)
            path, _ = self._kept(old.upload_id or "", scratch)
            return self._add(path, old.name, old.options.changed_by(changes), old.upload_id)

        return await self._in_thread(work)

    def _keep(self, path: Path, name: str) -> Upload:
        return uploads.add(self._engine, self._artifacts, path.parent, name)

    def _kept(self, upload_id: str, scratch: Path) -> tuple[Path, str]:
        return uploads.use(self._engine, self._artifacts, upload_id, scratch)

    def _add(
        self, path: Path, name: str, options: DatasetOptions, upload_id: str | None = None
    ) -> Dataset:
        """A file that is not kept yet is kept only if it makes a dataset."""
        from justright.data.building import build_dataset

        with self._scratch() as folder:
            info = build_dataset(path, name, options, folder)
            upload_id = upload_id or self._keep(path, name).id
            info.warnings += self._unsealing_warnings(info, folder, upload_id)
            return datasets.add(self._engine, self._artifacts, info, folder, upload_id)

    def _unsealing_warnings(self, info: DatasetInfo, folder: Path, upload_id: str) -> list[str]:
        from justright.data.partition import unsealing_warnings

        with self._engine.begin() as tx:
            first = datasets.first_of_family(tx, info, upload_id)
        if first is None:
            return []
        with deleting.unless_deleted(self._engine, datasets.folder_of, first.id):
            earlier = self._artifacts.read(f"{first.folder}/{ROW_SPLITS_FILE}")
        return unsealing_warnings(first.id, earlier, (folder / ROW_SPLITS_FILE).read_bytes())

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        with TemporaryDirectory(dir=self._settings.folder("tmp")) as scratch:
            try:
                yield Path(scratch)
            except Exception as error:
                # Polars may report a full disk as a fault in the file that it writes.
                if shutil.disk_usage(scratch).free < _FULL_BELOW_BYTES:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
                raise

    async def _in_thread(self, work: Callable[[Path], T], limited: bool = True) -> T:
        def with_scratch() -> T:
            with self._scratch() as scratch:
                return work(scratch)

        return await to_thread.run_sync(with_scratch, limiter=self._limiter if limited else None)


def _inspect(path: Path, name: str, options: ReadOptions) -> Inspection:
    from justright.data.reading import inspect_file

    return inspect_file(path, name, options)


def save_upload(file: UploadFile, scratch: Path) -> Path:
    """The user's name for the file never becomes part of a path."""
    path = scratch / uploads.FILE
    with path.open("wb") as copy:
        shutil.copyfileobj(file.file, copy, 2**20)
    file.file.close()
    return path


def name_of(file: UploadFile) -> str:
    name = (file.filename or "").replace("\\", "/").rpartition("/")[2]
    return "".join(filter(str.isprintable, name))[-_NAME_LENGTH:] or "upload"
