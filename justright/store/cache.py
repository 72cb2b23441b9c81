"""One host's copies of the folders of a remote artifact store."""

import os
import time
from collections.abc import Callable, Container
from contextlib import suppress
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from urllib.parse import quote, unquote

from justright.store.sql import new_id

_UNFINISHED = ".unfinished-"
_ABANDONED_SECONDS = 24 * 3600
# Whoever asked for a copy this recently may be about to read it.
_IN_USE_SECONDS = 60


class FolderCache:
    """Copies appear and vanish whole, by a rename, so the processes of a host can share them."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def get(self, folder: str, download: Callable[[Path], None]) -> Path:
        copy = self._path(folder)
        if not copy.exists():
            self._root.mkdir(exist_ok=True)
            with TemporaryDirectory(prefix=_UNFINISHED, dir=self._root) as scratch:
                (partial := Path(scratch, "partial")).mkdir()
                download(partial)
                try:
                    partial.rename(copy)
                except OSError:
                    if not copy.exists():
                        raise
        os.utime(copy)
        return copy

    def folders(self) -> list[str]:
        return [unquote(path.name) for path in self._root.glob("[!.]*")]

    def remove(self, folder: str) -> None:
        doomed = self._root / f"{_UNFINISHED}{new_id()}"
        with suppress(FileNotFoundError):
            self._path(folder).rename(doomed)
            rmtree(doomed)

    def shrink(self, most_bytes: int, in_use: Container[str]) -> None:
        """Remove the copies that were used longest ago, until the rest fit or are all in use."""
        now, copies = time.time(), []
        for path in self._root.glob("*"):
            with suppress(FileNotFoundError):  # another process is tidying too
                idle_seconds = now - path.stat().st_mtime
                if not path.name.startswith(_UNFINISHED):
                    size = sum(file.stat().st_size for file in path.iterdir())
                    copies.append((idle_seconds, size, unquote(path.name)))
                elif idle_seconds > _ABANDONED_SECONDS:
                    rmtree(path)
        total = sum(size for _, size, _ in copies)
        for idle_seconds, size, folder in sorted(copies, reverse=True):
            if total > most_bytes and idle_seconds > _IN_USE_SECONDS and folder not in in_use:
                self.remove(folder)
                total -= size

    def _path(self, folder: str) -> Path:
        return self._root / quote(folder, safe="")
