"""From command-line words to a checked spec. Nothing here names a regularizer or a network."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from justright.errors import InvalidInput
from justright.spec.base import Device
from justright.spec.jobs import LessonJob, TrainJob

Model = TypeVar("Model", bound=BaseModel)


def train_spec(
    fields: Mapping[str, object], regularizers: Sequence[str], assignments: Sequence[str]
) -> TrainJob:
    """`fields` maps dotted paths to values, and None leaves the default. No dataset is set yet."""
    spec: dict[str, Any] = {"dataset_id": ""}
    if regularizers:
        spec["regularizers"] = [_regularizer(text) for text in regularizers]
    for path, value in fields.items():
        if value is not None:
            _put(spec, path, value)
    return checked(TrainJob, assigned(spec, assignments))


def assigned(fields: dict[str, Any], assignments: Sequence[str]) -> dict[str, Any]:
    """The fields, with each PATH=VALUE put in."""
    for text in assignments:
        _put(fields, *_assignment(text, example="--set training.momentum=0.5"))
    return fields


def varied(text: str) -> tuple[str, object]:
    """`dropout.rate=0,0.1,0.3`, or a range: `dropout.rate=0..0.5` or `l2.strength=1..30:log`."""
    path, _ = _assignment(text, example="--vary dropout.rate=0,0.1,0.3")
    values = text.partition("=")[2].strip()
    if bounds := re.fullmatch(r"([-+.\de]+?)\.\.([-+.\de]+)(:log)?", values):
        return path, {"low": bounds[1], "high": bounds[2], "log": bool(bounds[3])}
    try:
        return path, json.loads(f"[{values}]")
    except ValueError:
        return path, [_value(value.strip()) for value in values.split(",")]


def lesson_spec(name: str, assignments: Sequence[str], seed: int, device: Device) -> LessonJob:
    parameters = dict(_assignment(text, example="--set rows=100") for text in assignments)
    fields = {"lesson": {**parameters, "type": name}, "seed": seed, "device": device}
    return checked(LessonJob, fields, see="justright lesson")


def checked(
    model: type[Model], fields: Mapping[str, object], see: str = "justright train --help"
) -> Model:
    try:
        # As JSON, so that a value means here what it will mean to the server.
        return model.model_validate_json(json.dumps(fields))
    except ValidationError as error:
        raise InvalidInput(f"{_explain(error.errors()[0], model)} See: {see}") from error


def _value(text: str) -> object:
    """JSON, or JSON values between commas, or else the text as it is."""
    for attempt in (text, f"[{text}]") if "," in text else (text,):
        try:
            return json.loads(attempt)
        except ValueError:
            continue
    return text


def _regularizer(text: str) -> dict[str, object]:
    """`dropout`, or `dropout:rate=0.3,input_rate=0.1`."""
    name, _, options = text.partition(":")
    # A comma inside a list belongs to the value.
    pairs = re.split(r",(?=\s*\w+\s*=)", options) if options else []
    example = "-r dropout:rate=0.3"
    return {**dict(_assignment(pair, example) for pair in pairs), "type": name.strip()}


def _assignment(text: str, example: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals):
        raise InvalidInput(f"'{text}' is not NAME=VALUE. For example: {example}")
    return name.strip(), _value(value.strip())


def _put(spec: dict[str, Any], path: str, value: object) -> None:
    *parents, name = path.split(".")
    for parent in parents:
        spec = spec.setdefault(parent, {})
        if not isinstance(spec, dict):
            raise InvalidInput(f"Cannot set {path}: '{parent}' has no fields of its own.")
    spec[name] = value


def _explain(problem: ErrorDetails, model: type[BaseModel]) -> str:
    names = [part for part in problem["loc"] if isinstance(part, str)]
    path = ".".join(names)
    if problem["type"] == "extra_forbidden":
        known = {name for part in _parts(model).values() for name in part["properties"]}
        guesses = difflib.get_close_matches(names[-1], known - {names[-1]}, n=1, cutoff=0.75)
        return f"There is no field {path}." + "".join(f" Did you mean '{g}'?" for g in guesses)
    if problem["type"] == "union_tag_invalid":
        tag, choices = problem["ctx"]["tag"], problem["ctx"]["expected_tags"]
        return f"{path}: there is no '{tag}'. Choose from {choices}."
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return (f"{path}: " if path else "") + message + ("" if message.endswith("?") else ".")


@cache
def _parts(model: type[BaseModel] = TrainJob) -> dict[str, Any]:
    """The JSON schema of the job and of each model inside it, by reference."""
    schema = model.model_json_schema()
    inner = {f"#/$defs/{name}": part for name, part in schema.get("$defs", {}).items()}
    return {"#": schema} | {ref: part for ref, part in inner.items() if "properties" in part}


def describe_field(path: str) -> str:
    """The help of a plain option: the spec's own words, choices and default."""
    parent, _, name = path.rpartition(".")
    defaults = TrainJob(dataset_id="")
    owner = getattr(defaults, parent) if parent else defaults
    field = type(owner).model_json_schema()["properties"][name]
    choices = f"One of {', '.join(field['enum'])}." if "enum" in field else ""
    default = _word(owner.model_dump(mode="json")[name])
    return " ".join(filter(None, [field.get("description"), choices, f"[default: {default}]"]))


def describe_choices(name: str) -> Iterator[str]:
    """Each network or regularizer with its defaults, in the form that -r takes."""
    field = _parts()["#"]["properties"][name]
    for tag, ref in field.get("items", field)["discriminator"]["mapping"].items():
        options = ",".join(
            f"{option}={_word(schema.get('default'))}"
            for option, schema in _parts()[ref]["properties"].items()
            if option != "type"
        )
        yield f"{tag}:{options}" if options else tag


def _word(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
