"""Pydantic's errors, reworded: a path into what was sent, and a sentence."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, get_args

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel

from justright.views import FieldError

Path = tuple[str | int, ...]

_TAG_FIELDS = ("type", "kind")
_MOST_ERRORS = 50
_LONGEST_TEXT = 500


def explain(request: Request, failure: RequestValidationError) -> list[FieldError]:
    body_field = getattr(request.scope.get("route"), "body_field", None)
    known = set(_field_paths(body_field.field_info.annotation)) if body_field else set()
    errors = [error for error in failure.errors() if not _is_echo(error, failure)]
    return [_reword(error, failure.body, known) for error in errors[:_MOST_ERRORS]]


def _is_echo(error: Mapping[str, Any], failure: RequestValidationError) -> bool:
    """A tuple whose items fail is also called too short, which would only mislead."""
    place = error["loc"]
    return error["type"] == "too_short" and any(
        other["loc"][: len(place)] == place and other is not error for other in failure.errors()
    )


def _reword(error: Mapping[str, Any], body: Any, known: set[Path]) -> FieldError:
    source, *place = error["loc"]
    kind, context = error["type"], error.get("ctx", {})
    path = _path_in(body, place, kind == "missing") if source == "body" else tuple(place)
    message = error["msg"].removeprefix("Value error, ")

    if kind == "json_invalid":
        message = f"The body is not JSON: {context['error']} at character {place[0]}"
    elif source == "body" and not path and (kind == "missing" or not isinstance(body, Mapping)):
        message = "Send a JSON object, with Content-Type: application/json"
    elif kind == "missing":
        message = "This field is required"
    elif kind == "extra_forbidden":
        message = f"There is no such field. {_suggest_field(path, known)}".strip()
    elif kind == "union_tag_not_found":
        path, message = (*path, context["discriminator"].strip("'")), "This field is required"
    elif kind == "union_tag_invalid":
        path = (*path, context["discriminator"].strip("'"))
        message = f"{context['tag']!r} is not one of {context['expected_tags']}"
    elif kind != "value_error" and isinstance(error.get("input"), str | int | float):
        message = f"{message}, not {error['input']!r:.60}"

    ending = "" if message.endswith((".", "?")) else "."
    field = ".".join(map(str, path))
    return FieldError(field=field[:_LONGEST_TEXT], message=message[:_LONGEST_TEXT] + ending)


def _path_in(node: Any, place: list[str | int], missing: bool) -> Path:
    """Follow the location through the body, leaving out the steps that name a union's member."""
    path: list[str | int] = []
    past_tag = False
    for index, step in enumerate(place):
        is_last = index == len(place) - 1
        if isinstance(node, Mapping):
            is_tag = not past_tag and not is_last and step in map(node.get, _TAG_FIELDS)
            present = step in node and not is_tag
        else:
            present = isinstance(node, list) and isinstance(step, int) and step < len(node)
        if present or (missing and is_last):
            path.append(step)
        node, past_tag = (node[step], False) if present else (node, True)
    return tuple(path)


def _suggest_field(path: Path, known: set[Path]) -> str:
    names = tuple(step for step in path if isinstance(step, str))
    if not names:
        return ""
    others = sorted(known - {names})
    siblings = [str(other[-1]) for other in others if other[:-1] == names[:-1]]
    elsewhere = [".".join(map(str, other)) for other in others if other[-1] == names[-1]]
    guesses = get_close_matches(names[-1][:_LONGEST_TEXT], siblings, n=1)
    if guess := next(iter(elsewhere if len(elsewhere) == 1 else guesses), None):
        return f"Did you mean '{guess}'?"
    return ""


def _field_paths(annotation: Any) -> Iterator[Path]:
    """The path of every field, through nested models, unions and lists."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield (name,)
            yield from ((name, *rest) for rest in _field_paths(field.annotation))
    for argument in get_args(annotation):
        yield from _field_paths(argument)
