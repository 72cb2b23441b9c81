"""Files that servers and workers share, in a local folder or any fsspec store."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import fsspec
from fsspec.implementations.local import LocalFileSystem

from justright.errors import InvalidInput
from justright.settings import Settings
from justright.store.cache import FolderCache

logger = logging.getLogger(__name__)


class Artifacts:
    """Each path is written once, by one writer, and only read after a row has named it."""

    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url or str(settings.folder("artifacts"))
        try:
            # Other hosts write and delete too, so a remembered listing would soon be wrong.
            self._files, root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            way_out = " Run: pip install 'justright[s3]'" * url.startswith("s3:")
            raise InvalidInput(
                f"JUSTRIGHT_STORAGE_URL cannot be used: {str(error).rstrip('.')}.{way_out}"
            ) from error
        self._root = root.rstrip("/")
        self.cache = FolderCache(settings.folder() / "cache")

    def write(self, path: str, content: bytes) -> None:
        self._create(path, lambda target: self._files.pipe_file(target, content))

    def read(self, path: str) -> bytes:
        return bytes(self._files.cat_file(self._locate(path)))

    def open(self, path: str) -> IO[bytes]:
        file: IO[bytes] = self._files.open(self._locate(path))
        return file

    def put_folder(self, source: Path, folder: str) -> None:
        """Copy a flat local folder into the store."""
        for file in source.iterdir():
            self._create(f"{folder}/{file.name}", partial(self._files.put_file, str(file)))

    def local_folder(self, folder: str, scratch: Path | None = None) -> Path:
        """A flat folder on this host's disk: in place if the store is there, else a copy."""
        if isinstance(self._files, LocalFileSystem):
            return Path(self._locate(folder))
        cache = FolderCache(scratch) if scratch else self.cache
        return cache.get(folder, partial(self._download, folder))

    def discard(self, folder: str) -> bool:
        """Remove a file or folder that no row names. Failing to only wastes space."""
        self.cache.remove(folder)
        try:
            with suppress(FileNotFoundError):
                self._files.rm(self._locate(folder), recursive=True)
        except Exception as error:  # each store's client has errors of its own
            logger.warning("Could not remove %s from the artifact store: %s", folder, error)
            return False
        return True

    def _create(self, path: str, write: Callable[[str], object]) -> None:
        try:
            self._write_durably(path, write)
        except OSError:
            self.discard(path)  # on a full disk, half a file takes the room that is left
            raise

    def _write_durably(self, path: str, write: Callable[[str], object]) -> None:
        # An object store has no folders, and asking it to make one costs a request.
        try:
            write(self._locate(path))
            changed_folders = 1
        except FileNotFoundError:
            self._files.makedirs(self._locate(path.rpartition("/")[0]), exist_ok=True)
            write(self._locate(path))
            changed_folders = path.count("/") + 1
        if isinstance(self._files, LocalFileSystem):
            file = Path(self._locate(path))
            for each in (file, *file.parents[:changed_folders]):
                _flush_to_disk(each)

    def _download(self, folder: str, target: Path) -> None:
        for path in self._files.ls(self._locate(folder), detail=False):
            self._files.get_file(path, str(target / path.rpartition("/")[2]))

    def _locate(self, path: str) -> str:
        return f"{self._root}/{path}"


def _flush_to_disk(path: Path) -> None:
    """So that after a power cut, no row names a file that is not whole."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
