"""A job's settings in words: one line for the list of jobs, and in full for its own page."""

from functools import cache
from typing import Any

from justright.app.pages.fields import Field, Schema, fields_of
from justright.spec.jobs import JobSpec, TrainJob


@cache
def _schema() -> Schema:
    return TrainJob.model_json_schema()


def job_fields(spec: JobSpec | None) -> list[Field]:
    """The fields of a training job but its dataset: sections first, then the loose ones."""
    values: dict[str, Any] = spec.model_dump(mode="json") if spec else {}
    fields = fields_of(_schema(), values)
    del fields["dataset_id"]
    leading = [fields.pop("regularizers"), fields.pop("network")]
    return leading + sorted(fields.values(), key=lambda field: not field.children)


def headline(spec: JobSpec) -> str:
    """Such as 'MLP (128, 128) with Dropout (0.2)'."""
    regularizers, network, *_ = job_fields(spec)
    return f"{_members_text(network)} with {_members_text(regularizers) or 'no regularizer'}"


def _members_text(union: Field) -> str:
    return ", ".join(_member_text(member) for member in union.children if member.is_set)


def _member_text(member: Field) -> str:
    main = next(iter(member.children), None)
    if main is None or main.widget not in ("number", "list") or not main.is_set:
        return member.title
    return f"{member.title} ({main.write(main.value)})"
