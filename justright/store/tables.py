"""The tables. A change here needs a migration, and a test fails until it has one."""

from typing import Any, get_args

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    case,
    text,
)

from justright.curve import Point
from justright.store.sql import CleanText, UtcTime, now

# SQLite can only alter a constraint that has a name.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# JSON, not JSONB, which reorders keys and refuses NUL.
Document = JSON(none_as_null=True)


def _belongs_to(table: str, index: bool = True) -> Column[str]:
    key = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(f"{table}_id", CleanText, key, nullable=False, index=index)


def _point_column(name: str, annotation: Any) -> Column[Any]:
    kind, *optional = get_args(annotation) or [annotation]
    types: dict[type, Any] = {int: Integer, float: Double, str: CleanText}
    return Column(name, types[kind], nullable=bool(optional))


credential = Table(
    "credential",
    metadata,
    Column("id", CleanText, primary_key=True),
    Column("hash", CleanText, nullable=False, unique=True),
    Column("kind", CleanText, nullable=False),
    Column("name", CleanText, nullable=False),
    Column("read_only", Boolean, nullable=False, default=False),
    Column("made_by", CleanText),
    # A session ends with the token or link that opened it.
    Column("parent", CleanText, ForeignKey("credential.id", ondelete="CASCADE")),
    Column("used_at", UtcTime),
    Column("revoked_at", UtcTime),
    Column("created_at", UtcTime, nullable=False, default=now()),
    Column("expires_at", UtcTime),
)

upload = Table(
    "upload",
    metadata,
    Column("id", CleanText, primary_key=True),
    Column("name", CleanText, nullable=False),
    Column("bytes", BigInteger, nullable=False),
    Column("folder", CleanText, nullable=False),
    Column("used_at", UtcTime, nullable=False, default=now()),
)

dataset = Table(
    "dataset",
    metadata,
    Column("id", CleanText, primary_key=True),
    Column("name", CleanText, nullable=False),
    Column("upload_id", CleanText, ForeignKey("upload.id"), index=True),
    # Datasets of one file and one target. They share the record of test reveals.
    Column("family", CleanText, nullable=False, index=True),
    Column("info", Document, nullable=False),
    Column("folder", CleanText, nullable=False),
    Column("created_at", UtcTime, nullable=False, default=now()),
)

# Its counts only ever rise, whatever is deleted: certificates and test scores rest on them.
family = Table(
    "family",
    metadata,
    Column("id", CleanText, primary_key=True),
    Column("certify_jobs", Integer, nullable=False, default=0),
    Column("reveals", Integer, nullable=False, default=0),
)

# The same table can come back in a file of other bytes, and must then rejoin its family.
deleted_dataset = Table(
    "deleted_dataset",
    metadata,
    Column("id", CleanText, primary_key=True),
    Column("family", CleanText, nullable=False),
)

# Folders of the artifact store whose rows were deleted.
trash = Table(
    "trash",
    metadata,
    Column("folder", CleanText, primary_key=True),
    Column("due_at", UtcTime, nullable=False),
)

job = Table(
    "job",
    metadata,
    Column("id", CleanText, primary_key=True),
    Column("kind", CleanText, nullable=False),
    Column("state", CleanText, nullable=False),
    Column("dataset_id", CleanText, ForeignKey("dataset.id"), index=True),
    Column("spec", Document, nullable=False),
    Column("device", CleanText, nullable=False, default="auto"),
    Column("idempotency_key", CleanText, unique=True),
    Column("submitted_by", CleanText),
    Column("certify_number", Integer),
    Column("result", Document),
    Column("model_id", CleanText),
    Column("error", CleanText),
    Column("cancel_requested", Boolean, nullable=False, default=False),
    # Events are numbered under this row's lock, so they commit in order. Serial ids do not.
    Column("last_event", BigInteger, nullable=False, default=0),
    Column("last_state_event", BigInteger, nullable=False, default=0),
    Column("created_at", UtcTime, nullable=False, default=now(), index=True),
    Column("started_at", UtcTime),
    Column("finished_at", UtcTime),
)

task = Table(
    "task",
    metadata,
    Column("id", CleanText, primary_key=True),
    _belongs_to("job"),
    Column("kind", CleanText, nullable=False),
    Column("state", CleanText, nullable=False, index=True),
    # Every claim raises the attempt, which fences writes. Only failures count toward the limit.
    Column("attempt", Integer, nullable=False, default=0),
    Column("failures", Integer, nullable=False, default=0),
    Column("worker_id", CleanText),
    Column("lease_expires_at", UtcTime),
    Column("woken_at", UtcTime, nullable=False, default=now()),
    # Every update moves it unless the task was queued already, so it shows when that began.
    Column(
        "queued_at",
        UtcTime,
        nullable=False,
        default=now(),
        onupdate=case((text("state = 'queued'"), text("queued_at")), else_=now()),
    ),
    # What an attempt leaves for the next.
    Column("checkpoints", Document),
    Column("notes", Document),
)

run = Table(
    "run",
    metadata,
    Column("id", CleanText, primary_key=True),
    _belongs_to("job"),
    _belongs_to("task"),
    Column("position", Integer, nullable=False),
    Column("stage", Integer),
    Column("label", CleanText, nullable=False),
    Column("setting", Document, nullable=False),
    Column("error", CleanText),
    Column("spec", Document, nullable=False),
    Column("state", CleanText, nullable=False),
    Column("epoch", Integer, nullable=False, default=0),
    Column("resumed_from_epoch", Integer),
    Column("outcome", Document),
    Column("files", Document),
)

point = Table(
    "point",
    metadata,
    _belongs_to("job", index=False),
    _belongs_to("run", index=False),
    Column("event", BigInteger, nullable=False),
    *(_point_column(name, field.annotation) for name, field in Point.model_fields.items()),
    PrimaryKeyConstraint("run_id", "epoch"),
    Index(None, "job_id", "event"),
)

model = Table(
    "model",
    metadata,
    Column("id", CleanText, primary_key=True),
    _belongs_to("dataset"),
    Column("job_id", CleanText, index=True),
    # Kept apart, so that a list need not read every member's spec.
    Column("summary", Document, nullable=False),
    Column("info", Document, nullable=False),
    Column("folder", CleanText, nullable=False),
    Column("created_at", UtcTime, nullable=False, default=now(), index=True),
)

# It outlives its model and its dataset.
reveal = Table(
    "reveal",
    metadata,
    Column("family", CleanText, nullable=False),
    Column("number", Integer, nullable=False),
    Column("dataset_id", CleanText, nullable=False),
    Column("model_id", CleanText, nullable=False, index=True),
    Column("caller", CleanText, nullable=False),
    Column("loss", Double),
    Column("error", Double, nullable=False),
    Column("score", Document, nullable=False),
    Column("created_at", UtcTime, nullable=False, default=now()),
    PrimaryKeyConstraint("family", "number"),
)

worker = Table(
    "worker",
    metadata,
    Column("id", CleanText, primary_key=True),
    Column("host", CleanText, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("device", CleanText, nullable=False),
    Column("threads", Integer, nullable=False),
    Column("memory_bytes", BigInteger, nullable=False),
    Column("heartbeat_at", UtcTime, nullable=False, default=now()),
)
