"""What training reports: a point after each epoch, and an outcome at the end of each run."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

StopReason = Literal["patience", "epoch_limit", "diverged", "cancelled"]


class Markers(BaseModel):
    """The epochs worth pointing at, so far. They are null until an epoch has usable scores."""

    best_epoch: int | None = Field(default=None, description="The epoch whose weights are kept.")
    lowest_loss_epoch: int | None = None
    lowest_error_epoch: int | None = None
    patience_left: int | None = None


class Point(Markers):
    """One run after one epoch. A figure that is not finite, or does not apply, is null."""

    epoch: int = Field(description="Counted from 1.")
    seconds: float = Field(description="Since the run began to train.")
    phase: str | None = Field(default=None, description="Set when training has several phases.")
    train_loss: float | None = Field(default=None, description="Log loss, or RMSE.")
    val_loss: float | None = None
    train_error: float | None = Field(default=None, description="Share of wrong classes, or MAE.")
    val_error: float | None = None
    generalization_gap: float | None = Field(default=None, description="val_loss − train_loss.")
    overconfidence_gap: float | None = Field(
        default=None,
        description="Mean top-class probability minus accuracy, on validation rows. Regression: "
        "0.9 minus the validation coverage of the training residuals' 90% interval.",
    )
    calibrated_loss: float | None = Field(
        default=None, description="Validation loss after the best temperature."
    )
    temperature: float | None = None
    weight_norm: float | None = Field(default=None, description="‖Φ‖, without biases.")
    distance_from_init: float | None = Field(default=None, description="‖Φ − Φ₀‖.")
    zero_share: float | None = Field(default=None, description="Share of weights that are 0.")
    penalty: float | None = Field(default=None, description="The regularizers' term of the loss.")
    learning_rate: float | None = Field(default=None, description="In the epoch's last step.")


class EpochDone(NamedTuple):
    member: int  # the run's place in its pack
    point: Point


class Histogram(BaseModel):
    """The kept weights, without biases."""

    edges: list[float]
    counts: list[int] = Field(description="Exact zeros are not in any bin.")
    zeros: int


class RunOutcome(BaseModel):
    """How a run ended."""

    stop_reason: StopReason
    stopped_epoch: int = Field(description="The last epoch that was completed.")
    best: Point | None = Field(description="The epoch that was kept, if any was usable.")
    device: str
    precision: Literal["bf16", "fp32"]
    parameters: int
    train_rows: int
    weight_histogram: Histogram | None = None
    column_weights: dict[str, float] | None = Field(
        default=None,
        description="For a linear model on a table: the length of each column's standardized "
        "weights, longest first. 0 means that the column was dropped.",
    )


class L2Equivalents(BaseModel):
    """One `l2` strength λ in other conventions, for N training rows."""

    beta: float = Field(description="λ/(2N): β in a penalty β·‖Φ‖².")
    weight_decay: float = Field(description="λ/N: weight_decay of torch's SGD or Adam.")
    decay_per_step: float | None = Field(
        description="γ = ηλ/(N·(1 − momentum)): the share of each weight that an SGD step takes "
        "off, for a full batch and before any schedule. Null under Adam, which rescales it."
    )
