"""Answer with a file."""

from collections.abc import Iterator
from os import SEEK_END
from typing import IO

from fastapi.responses import StreamingResponse


def download(file: IO[bytes], name: str, media_type: str) -> StreamingResponse:
    """It takes an open file, since a missing one could not be reported once the answer began."""
    headers = {
        "Content-Length": str(file.seek(0, SEEK_END)),
        "Content-Disposition": f'attachment; filename="{name}"',
    }
    return StreamingResponse(_chunks(file), 200, headers, media_type)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(2**20):
            yield chunk
