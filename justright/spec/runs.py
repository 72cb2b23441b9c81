"""Everything that decides how one network is trained."""

from typing import Literal

from pydantic import ConfigDict, Field, field_validator

from justright.spec.base import Spec
from justright.spec.networks import Mlp, NetworkSpec
from justright.spec.regularizers import RegularizerSpec


class Training(Spec):
    """How the weights are updated."""

    max_epochs: int = Field(
        default=100,
        ge=1,
        le=1_000_000,
        title="Epoch limit",
        description="The most passes over the training rows.",
    )
    batch_size: int = Field(
        default=128, ge=1, le=10_000_000, title="Batch size", description="Rows in each step."
    )
    learning_rate: float = Field(
        default=0.001, gt=0, le=1e12, title="Learning rate", description="The size of a step, η."
    )
    optimizer: Literal["adam", "sgd"] = "adam"
    momentum: float = Field(
        default=0.9, ge=0, lt=1, description="SGD's momentum (0 is plain SGD), or Adam's β₁."
    )
    precision: Literal["auto", "fp32"] = Field(
        default="auto",
        description="auto multiplies in bf16 where the hardware has it and it pays. "
        "Weights and scores are always fp32.",
    )


class EarlyStopping(Spec):
    """When to stop, and which epoch to keep."""

    model_config = ConfigDict(title="Early stopping")

    monitor: Literal["calibrated_loss", "loss", "error"] = Field(
        default="calibrated_loss", description="The validation figure that picks the best epoch."
    )
    patience: int = Field(
        default=16, ge=1, le=1_000_000, description="Stop after this many epochs with no new best."
    )


class RunSpec(Spec):
    """One network and how to train it."""

    seed: int = Field(
        default=0,
        ge=0,
        lt=2**53,
        description="Decides the initial weights, the batch order and every random bit.",
    )
    network: NetworkSpec = Mlp()
    training: Training = Training()
    early_stopping: EarlyStopping = EarlyStopping()
    regularizers: tuple[RegularizerSpec, ...] = ()

    @field_validator("regularizers")
    @classmethod
    def _each_once(cls, regularizers: tuple[RegularizerSpec, ...]) -> tuple[RegularizerSpec, ...]:
        seen = set()
        for regularizer in regularizers:
            if regularizer.type in seen:
                raise ValueError(
                    f"'{regularizer.type}' is listed twice. Give each regularizer once"
                )
            seen.add(regularizer.type)
        return regularizers
