"""Files that servers and workers share, in a local folder or any fsspec store."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import fsspec
from fsspec.implementations.local import LocalFileSystem

from justright.errors import InvalidInput
from justright.settings import Settings

logger = logging.getLogger(__name__)

_CHUNK_BYTES = 2**20


class Artifacts:
    """Each path is written once, by one writer, and only read after a row has named it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        try:
            self._files, root = fsspec.url_to_fs(
                settings.storage_url or str(settings.folder("artifacts"))
            )
        except (ImportError, ValueError) as error:
            raise InvalidInput(f"JUSTRIGHT_STORAGE_URL cannot be used: {error}") from error
        self._root = root.rstrip("/")

    def write(self, path: str, content: bytes) -> None:
        self._files.makedirs(self._locate(path.rpartition("/")[0]), exist_ok=True)
        self._files.pipe_file(self._locate(path), content)

    def read(self, path: str) -> bytes:
        return bytes(self._files.cat_file(self._locate(path)))

    def size(self, path: str) -> int:
        return int(self._files.size(self._locate(path)))

    def read_chunks(self, path: str) -> Iterator[bytes]:
        with self._files.open(self._locate(path)) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    def put_folder(self, source: Path, folder: str) -> None:
        """Copy a flat local folder into the store."""
        self._files.makedirs(self._locate(folder), exist_ok=True)
        for file in source.iterdir():
            self._files.put_file(str(file), self._locate(f"{folder}/{file.name}"))

    def local_folder(self, folder: str, cache: Path | None = None) -> Path:
        """A flat folder on this host's disk: in place if the store is there, else cached."""
        if isinstance(self._files, LocalFileSystem):
            return Path(self._locate(folder))
        cached = (cache or self._settings.folder("cache")) / folder.replace("/", "-")
        if not cached.exists():
            self._download(folder, cached)
        return cached

    def discard(self, folder: str) -> None:
        """Remove a folder that no row names. Failing to only wastes space."""
        try:
            if self._files.exists(self._locate(folder)):
                self._files.rm(self._locate(folder), recursive=True)
        except OSError as error:
            logger.warning("Could not remove %s from the artifact store: %s", folder, error)

    def _download(self, folder: str, cached: Path) -> None:
        # The rename makes the folder appear whole, also to other workers on this host.
        with TemporaryDirectory(dir=cached.parent) as scratch:
            partial = Path(scratch, "partial")
            partial.mkdir()
            for path in self._files.ls(self._locate(folder), detail=False):
                self._files.get_file(path, str(partial / path.rpartition("/")[2]))
            try:
                partial.rename(cached)
            except OSError:
                if not cached.exists():
                    raise

    def _locate(self, path: str) -> str:
        return f"{self._root}/{path}"
