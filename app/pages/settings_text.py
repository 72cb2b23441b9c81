"""A job's settings in words: one line for the list of jobs, and in full for its own page."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache

from justright.app.pages.fields import Field, Schema, fields_of
from justright.certificates import METHOD_TITLES
from justright.compression import size_text
from justright.spec.certify import CertifyJob
from justright.spec.compress import CompressJob
from justright.spec.jobs import AutoJob, JobSpec, LessonJob, StagedJob, TrainJob
from justright.spec.networks import Pretrained
from justright.spec.runs import RunSpec
from justright.spec.study import Preset, StudyJob

PRESET_TITLES: dict[Preset, str] = {
    "regularizers": "The main regularizers",
    "capacity": "Capacity curve",
    "learning_curve": "Learning curve",
}


@cache
def _schema(kind: type[JobSpec]) -> Schema:
    return kind.model_json_schema()


@cache
def _schema_offering(kind: type[JobSpec], backbones: tuple[str, ...]) -> Schema:
    schema = deepcopy(_schema(kind))
    if pretrained := schema.get("$defs", {}).get(Pretrained.__name__):
        pretrained["properties"]["backbone"]["enum"] = backbones
    return schema


def train_fields(spec: RunSpec | None, backbones: Sequence[str] = ()) -> list[Field]:
    """The fields of a training job but its dataset and device: sections, then loose ones."""
    values = spec.model_dump(mode="json") if spec else {}
    fields = fields_of(_schema_offering(TrainJob, tuple(backbones)), values)
    del fields["dataset_id"], fields["device"]
    leading = [fields.pop("regularizers"), fields.pop("network")]
    return leading + sorted(fields.values(), key=lambda field: not field.children)


def own_fields(
    kind: type[StudyJob | AutoJob | StagedJob], spec: JobSpec | None, backbones: Sequence[str] = ()
) -> dict[str, Field]:
    """The fields that only this kind of job has. A spec of another kind gives no values."""
    values = spec.model_dump(mode="json") if isinstance(spec, kind) else {}
    fields = fields_of(_schema_offering(kind, tuple(backbones)), values)
    elsewhere = TrainJob.model_fields if kind is StudyJob else ["dataset_id", "device"]
    return {key: field for key, field in fields.items() if key not in elsewhere}


def device_field(spec: JobSpec | None) -> Field:
    return fields_of(_schema(AutoJob), {"device": spec.device} if spec else {})["device"]


def lesson_fields(spec: LessonJob | None) -> list[Field]:
    """The choice of a lesson, then the fields that all lessons share."""
    values = spec.model_dump(mode="json") if spec else {}
    return list(fields_of(_schema(LessonJob), values).values())


def headline(spec: JobSpec) -> str:
    """Such as 'MLP (128, 128) with Dropout (rate 0.2)'."""
    if isinstance(spec, LessonJob):
        return next(lesson.title for lesson in lesson_fields(spec)[0].children if lesson.is_set)
    if isinstance(spec, AutoJob):
        return f"Auto, with a budget of {spec.time_budget_s:,g} s"
    if isinstance(spec, CompressJob):
        return _compression_text(spec)
    if isinstance(spec, CertifyJob):
        method = "the best method" if spec.method == "best" else METHOD_TITLES[spec.method]
        return f"Certificate by {method}{', data-free' * (spec.prior == 'data_free')}"
    regularizers, network, *_ = train_fields(spec)
    if isinstance(spec, StudyJob):
        return f"{_study_text(spec)} on {_members_text(network)}"
    return f"{_members_text(network)} with {_members_text(regularizers) or 'no regularizer'}"


def _compression_text(spec: CompressJob) -> str:
    if spec.max_bytes is not None:
        return f"Compression to at most {size_text(spec.max_bytes)}"
    if spec.allowed_loss is not None:
        return f"Compression with an allowed loss of {100 * spec.allowed_loss:g}%"
    return "Compression with no loss beyond noise"


def _study_text(spec: StudyJob) -> str:
    if spec.vary:
        return f"Study of {', '.join(spec.vary)}"
    if spec.preset in ("capacity", "learning_curve"):
        return PRESET_TITLES[spec.preset]
    return "Study of the main regularizers"


def _members_text(union: Field) -> str:
    return ", ".join(_member_text(member) for member in union.children if member.is_set)


def _member_text(member: Field) -> str:
    """Its first setting, and any other that is not at its default."""
    settings = [
        _setting_text(field)
        for place, field in enumerate(member.children)
        if field.is_set and (place == 0 or field.changed)
    ]
    return f"{member.title} ({', '.join(settings)})" if settings else member.title


def _setting_text(field: Field) -> str:
    name, value = field.title.lower(), field.show(field.value)
    if field.widget == "boolean":
        return name if field.value else f"no {name}"
    speaks_for_itself = field.widget in ("list", "text") or field.key == "strength"
    return value if speaks_for_itself else f"{name} {value}"
