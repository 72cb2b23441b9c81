"""Create the first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Time = sa.DateTime(timezone=True)


def _belongs_to(table: str, index: bool = True) -> sa.Column[str]:
    key = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(f"{table}_id", sa.Text, key, nullable=False, index=index)


def upgrade() -> None:
    op.create_table(
        "credential",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("hash", sa.Text, nullable=False, unique=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("read_only", sa.Boolean, nullable=False),
        sa.Column("made_by", sa.Text),
        sa.Column("parent", sa.Text, sa.ForeignKey("credential.id", ondelete="CASCADE")),
        sa.Column("used_at", Time),
        sa.Column("revoked_at", Time),
        sa.Column("created_at", Time, nullable=False),
        sa.Column("expires_at", Time),
    )
    op.create_table(
        "upload",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("bytes", sa.BigInteger, nullable=False),
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("used_at", Time, nullable=False),
    )
    op.create_table(
        "dataset",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("upload_id", sa.Text, sa.ForeignKey("upload.id"), index=True),
        sa.Column("family", sa.Text, nullable=False, index=True),
        sa.Column("info", sa.JSON, nullable=False),
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("created_at", Time, nullable=False),
    )
    op.create_table(
        "family",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("certify_jobs", sa.Integer, nullable=False),
        sa.Column("reveals", sa.Integer, nullable=False),
    )
    op.create_table(
        "deleted_dataset",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("family", sa.Text, nullable=False),
    )
    op.create_table(
        "trash",
        sa.Column("folder", sa.Text, primary_key=True),
        sa.Column("due_at", Time, nullable=False),
    )
    op.create_table(
        "job",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("dataset_id", sa.Text, sa.ForeignKey("dataset.id"), index=True),
        sa.Column("spec", sa.JSON, nullable=False),
        sa.Column("device", sa.Text, nullable=False),
        sa.Column("idempotency_key", sa.Text, unique=True),
        sa.Column("submitted_by", sa.Text),
        sa.Column("certify_number", sa.Integer),
        sa.Column("result", sa.JSON),
        sa.Column("model_id", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("cancel_requested", sa.Boolean, nullable=False),
        sa.Column("last_event", sa.BigInteger, nullable=False),
        sa.Column("last_state_event", sa.BigInteger, nullable=False),
        sa.Column("created_at", Time, nullable=False, index=True),
        sa.Column("started_at", Time),
        sa.Column("finished_at", Time),
    )
    op.create_table(
        "task",
        sa.Column("id", sa.Text, primary_key=True),
        _belongs_to("job"),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False, index=True),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("worker_id", sa.Text),
        sa.Column("lease_expires_at", Time),
        sa.Column("woken_at", Time, nullable=False),
        sa.Column("queued_at", Time, nullable=False),
        sa.Column("checkpoints", sa.JSON),
        sa.Column("notes", sa.JSON),
    )
    op.create_table(
        "run",
        sa.Column("id", sa.Text, primary_key=True),
        _belongs_to("job"),
        _belongs_to("task"),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("stage", sa.Integer),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("setting", sa.JSON, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("spec", sa.JSON, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("epoch", sa.Integer, nullable=False),
        sa.Column("resumed_from_epoch", sa.Integer),
        sa.Column("outcome", sa.JSON),
        sa.Column("files", sa.JSON),
    )
    op.create_table(
        "point",
        _belongs_to("job", index=False),
        _belongs_to("run", index=False),
        sa.Column("event", sa.BigInteger, nullable=False),
        sa.Column("best_epoch", sa.Integer),
        sa.Column("lowest_loss_epoch", sa.Integer),
        sa.Column("lowest_error_epoch", sa.Integer),
        sa.Column("patience_left", sa.Integer),
        sa.Column("epoch", sa.Integer, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("phase", sa.Text),
        sa.Column("train_loss", sa.Double),
        sa.Column("val_loss", sa.Double),
        sa.Column("train_error", sa.Double),
        sa.Column("val_error", sa.Double),
        sa.Column("generalization_gap", sa.Double),
        sa.Column("overconfidence_gap", sa.Double),
        sa.Column("calibrated_loss", sa.Double),
        sa.Column("temperature", sa.Double),
        sa.Column("weight_norm", sa.Double),
        sa.Column("distance_from_init", sa.Double),
        sa.Column("zero_share", sa.Double),
        sa.Column("penalty", sa.Double),
        sa.Column("learning_rate", sa.Double),
        sa.PrimaryKeyConstraint("run_id", "epoch"),
        sa.Index("ix_point_job_id_event", "job_id", "event"),
    )
    op.create_table(
        "model",
        sa.Column("id", sa.Text, primary_key=True),
        _belongs_to("dataset"),
        sa.Column("job_id", sa.Text, index=True),
        sa.Column("summary", sa.JSON, nullable=False),
        sa.Column("info", sa.JSON, nullable=False),
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("created_at", Time, nullable=False, index=True),
    )
    op.create_table(
        "reveal",
        sa.Column("family", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("dataset_id", sa.Text, nullable=False),
        sa.Column("model_id", sa.Text, nullable=False, index=True),
        sa.Column("caller", sa.Text, nullable=False),
        sa.Column("loss", sa.Double),
        sa.Column("error", sa.Double, nullable=False),
        sa.Column("score", sa.JSON, nullable=False),
        sa.Column("created_at", Time, nullable=False),
        sa.PrimaryKeyConstraint("family", "number"),
    )
    op.create_table(
        "worker",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("pid", sa.Integer, nullable=False),
        sa.Column("device", sa.Text, nullable=False),
        sa.Column("threads", sa.Integer, nullable=False),
        sa.Column("memory_bytes", sa.BigInteger, nullable=False),
        sa.Column("heartbeat_at", Time, nullable=False),
    )
