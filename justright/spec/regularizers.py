"""The regularizers that can be asked for. Each has a twin in engine/regularizers."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from justright.spec.base import Spec


class L2(Spec):
    """Keep weights small with the penalty λ/(2N)·‖Φ‖², where N counts the training rows."""

    type: Literal["l2"] = "l2"
    strength: float = Field(default=10.0, ge=0, le=1e12, description="λ, as in ridge regression.")


class L1(Spec):
    """Push weights to exactly zero with the penalty λ·‖Φ‖₁."""

    type: Literal["l1"] = "l1"
    strength: float = Field(default=0.001, ge=0, le=1e6, description="λ, as in the Lasso.")


class Dropout(Spec):
    """Drop random units while training, so that none can rely on another."""

    model_config = ConfigDict(title="Dropout")

    type: Literal["dropout"] = "dropout"
    rate: float = Field(default=0.2, ge=0, lt=1, description="The chance to drop a hidden unit.")
    input_rate: float = Field(
        default=0.0, ge=0, lt=1, title="Input rate", description="The chance to drop an input."
    )


RegularizerSpec = Annotated[L2 | L1 | Dropout, Field(discriminator="type")]
