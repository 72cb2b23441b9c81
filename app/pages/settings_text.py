"""A job's settings in words: one line for the list of jobs, and in full for its own page."""

from functools import cache

from justright.app.pages.fields import Field, Schema, fields_of
from justright.spec.jobs import JobSpec, LessonJob, TrainJob


@cache
def _schema(kind: type[TrainJob | LessonJob]) -> Schema:
    return kind.model_json_schema()


def train_fields(spec: TrainJob | None) -> list[Field]:
    """The fields of a training job but its dataset: sections first, then the loose ones."""
    fields = fields_of(_schema(TrainJob), spec.model_dump(mode="json") if spec else {})
    del fields["dataset_id"]
    leading = [fields.pop("regularizers"), fields.pop("network")]
    return leading + sorted(fields.values(), key=lambda field: not field.children)


def lesson_fields(spec: LessonJob | None) -> list[Field]:
    """The choice of a lesson, then the fields that all lessons share."""
    values = spec.model_dump(mode="json") if spec else {}
    return list(fields_of(_schema(LessonJob), values).values())


def headline(spec: JobSpec) -> str:
    """Such as 'MLP (128, 128) with Dropout (0.2)'."""
    if isinstance(spec, LessonJob):
        return next(lesson.title for lesson in lesson_fields(spec)[0].children if lesson.is_set)
    regularizers, network, *_ = train_fields(spec)
    return f"{_members_text(network)} with {_members_text(regularizers) or 'no regularizer'}"


def _members_text(union: Field) -> str:
    return ", ".join(_member_text(member) for member in union.children if member.is_set)


def _member_text(member: Field) -> str:
    main = next(iter(member.children), None)
    if main is None or main.widget not in ("number", "list") or not main.is_set:
        return member.title
    return f"{member.title} ({main.write(main.value)})"
