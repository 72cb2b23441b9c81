"""A request to make a model's file small."""

from typing import Literal, Self

from pydantic import Field, model_validator

from justright.spec.base import AskedDevice, Spec


class CompressJob(Spec):
    """Prune, quantize and code a model into a small file."""

    kind: Literal["compress"] = "compress"
    model_id: str = Field(max_length=100, title="Model")
    allowed_loss: float | None = Field(
        default=None,
        ge=0,
        le=1,
        title="Allowed loss",
        description="How much validation error may be added: 0.005 is half a point. For "
        "regression, a share of the RMSE. Left out, no more than noise.",
    )
    max_bytes: int | None = Field(
        default=None,
        ge=1,
        le=2**40,
        title="Size in bytes",
        description="Ask for the best file of at most this size instead.",
    )
    effort: float = Field(
        default=1.0,
        ge=0.01,
        le=100,
        description="Multiplies the retraining, and so the time. More gives a smaller file.",
    )
    seed: int = Field(default=0, ge=0, lt=2**53, description="Decides every random bit.")
    device: AskedDevice = "auto"

    @model_validator(mode="after")
    def _one_goal(self) -> Self:
        if self.allowed_loss is not None and self.max_bytes is not None:
            raise ValueError("allowed_loss and max_bytes each decide the size. Give one of them")
        return self
