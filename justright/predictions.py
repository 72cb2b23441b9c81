"""What is sent to a model, and what it answers."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, Field

from justright.models import Interval
from justright.spec.base import Spec
from justright.spec.reading import SpellingOptions

IMAGE_FIELD = "image"
WARNINGS_HEADER = "Justright-Warnings"  # of a CSV answer: a JSON array

# A number for one target, and by name for classes or several targets.
Numbers: TypeAlias = float | dict[str, float]


class PredictOptions(Spec):
    samples: int = Field(
        default=0, ge=0, le=1000, description="How many samples of dropout or weight noise to add."
    )
    seed: int | None = Field(
        default=None,
        ge=0,
        lt=2**53,
        description="Decides dropout's masks, and a certified model's weight noise. Left out, the "
        "masks are seed 0's and the noise is fresh.",
    )
    format: Literal["json", "csv"] = "json"


class PredictFileOptions(PredictOptions, SpellingOptions):
    """With what settles a table that is ambiguous."""


class PredictRows(PredictOptions):
    rows: list[dict[str, Any]] = Field(
        min_length=1, description='Each {column: value}, or {"image": the file in base64}.'
    )


class Prediction(BaseModel):
    """It has only the fields that apply."""

    file: str | None = Field(default=None, description="The image's name in a zip.")
    label: str | None = None
    probabilities: dict[str, float] | None = None
    value: Numbers | None = None
    interval: Interval | dict[str, Interval] | None = Field(
        default=None, description="Holds the true value about 90% of the time."
    )
    samples: list[Numbers] | None = Field(default=None, description="With dropout left on.")
    spread: Numbers | None = Field(default=None, description="The samples' standard deviation.")


class Predictions(BaseModel):
    predictions: list[Prediction] = Field(description="One for each row, in order.")
    warnings: list[str]
