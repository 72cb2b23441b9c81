"""Hold a JSON body to the types that OpenAPI gives it.

Pydantic reads false as 0 and "1" as 1, which forms and the command line need. Its strict mode
would also refuse a list for a tuple, so what was sent is compared with what was read.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel

from justright.app.bodies import brings_json
from justright.app.validation import Path


async def check_json_types(request: Request) -> None:
    """A dependency for every route. FastAPI reports any other fault of the body itself."""
    field = request.scope["route"].body_field
    if field and brings_json(request) and await request.body():
        sent = await request.json()
        read, _ = field.validate(sent)
        refuse_converted(sent, read)


def refuse_converted(sent: Any, read: Any) -> None:
    if errors := list(_conversions(sent, read, ("body",))):
        raise RequestValidationError(errors, body=sent)


def _conversions(sent: Any, read: Any, place: Path) -> Iterator[dict[str, Any]]:
    if isinstance(sent, dict) and isinstance(read, BaseModel | Mapping):
        fields = dict(read)
        for name in filter(fields.__contains__, sent):
            yield from _conversions(sent[name], fields[name], (*place, name))
    elif isinstance(sent, list) and isinstance(read, list | tuple):
        for index, pair in enumerate(zip(sent, read, strict=False)):
            yield from _conversions(*pair, (*place, index))
    elif sent is not None and (wanted := _kind(read)) and _kind(sent) != wanted:
        yield {"type": "json_type", "loc": place, "msg": f"Input should be {wanted}", "input": sent}


def _kind(value: Any) -> str | None:
    if isinstance(value, bool):
        return "true or false"
    return "a number" if isinstance(value, int | float) else None
