"""Limits on a request's body, held while it arrives, whether or not its length was declared."""

import re
from array import array
from itertools import accumulate
from typing import Any

from fastapi import HTTPException, Request
from pydantic import ByteSize
from starlette.types import Message, Receive

from justright.settings import Settings

FORM_LIMITS: Any = {"max_files": 1, "max_fields": 100, "max_part_size": 2**20}
DEEPEST_JSON = 32

_UPLOAD_PATH = re.compile(r"/api/v1/(datasets|datasets/inspect|uploads|models/[^/]+/predict)")
_BODY_LIMIT = ByteSize(2**20)
_ROWS_LIMIT = ByteSize(16 * 2**20)
# A bracket becomes a step in or out, as a signed byte. Of the rest, only quotes stay.
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_FILLING = bytes(set(range(256)) - set(b'[{]}"'))


def brings_file(request: Request) -> bool:
    return _media_type(request) == "multipart/form-data"


def brings_json(request: Request) -> bool:
    return _media_type(request) == "application/json"


def limiting_body(request: Request, receive: Receive, settings: Settings) -> Receive:
    """Starlette has a limiter, but its answer is plain text that does not state the limit."""
    limit, way_out = _size_limit(request, settings)
    declared = request.headers.get("content-length", "")
    may_be_json = not brings_file(request)
    received, pieces = 0, list[bytes]()

    def check_size(size: int) -> None:
        if size > limit:
            size_text = limit.human_readable(separator=" ")
            raise HTTPException(413, f"The request is over the limit of {size_text}.{way_out}")

    async def limited() -> Message:
        nonlocal received
        check_size(int(declared) if declared.isdecimal() else 0)
        message = await receive()
        piece = message.get("body", b"")
        check_size(received := received + len(piece))
        if may_be_json:
            pieces.append(piece)
            if not message.get("more_body") and json_depth(b"".join(pieces)) > DEEPEST_JSON:
                raise HTTPException(400, f"The body is nested more than {DEEPEST_JSON} deep.")
        return message

    return limited


def json_depth(text: bytes) -> int:
    """How deep the brackets outside strings go. It takes no recursion, unlike a parser."""
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_STEPS, _FILLING)
    # Dropping the many strings that hold no bracket first makes the split cheap.
    steps = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    return max(accumulate(array("b", steps)), default=0)


def _size_limit(request: Request, settings: Settings) -> tuple[ByteSize, str]:
    path = request.scope["path"]
    if _UPLOAD_PATH.fullmatch(path):
        if brings_file(request):
            return settings.max_upload_size, " JUSTRIGHT_MAX_UPLOAD_SIZE sets it."
        if path.endswith("/predict"):
            return _ROWS_LIMIT, " Send fewer rows at a time, or send them as a file."
        return _BODY_LIMIT, " Send the file as multipart/form-data."
    return _BODY_LIMIT, ""


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()
