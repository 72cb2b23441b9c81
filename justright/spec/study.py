"""A study: several settings, each trained with the same seeds on the same rows."""

import json
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, JsonValue, Tag, field_validator, model_validator

from justright.spec.base import AskedDevice, Spec
from justright.spec.paths import FIELDS
from justright.spec.runs import RunSpec

MOST_RUNS = 1000

Preset = Literal["regularizers", "capacity", "learning_curve"]

# Settings are compared seed by seed and row by row, so all of them must share these.
_SHARED = {
    "seed": "seeds",
    "rows": "folds, or vary rows.share",
    "rows.folds": "folds",
    "rows.fold": "folds",
}


class Range(Spec):
    """Numbers to draw from. They are rounded to three digits, or to whole numbers."""

    low: float
    high: float
    log: bool = Field(default=False, description="Draw evenly on a logarithmic scale.")

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be less than high")
        if self.log and self.low <= 0:
            raise ValueError("a logarithmic range needs a low above 0")
        return self


def _form_of(values: Any) -> str:
    return "range" if isinstance(values, dict | Range) else "list"


Values = Annotated[
    Annotated[list[JsonValue], Field(min_length=1), Tag("list")] | Annotated[Range, Tag("range")],
    Discriminator(_form_of),
]


class StudyJob(RunSpec):
    """Compare settings with early stopping alone, across seeds."""

    kind: Literal["study"] = "study"
    dataset_id: str = Field(max_length=100, title="Dataset")
    vary: dict[str, Values] = Field(
        default={},
        description="The values to try for each `regularizer.field` or dotted path of the spec. "
        "Every combination is trained, unless `draws` is set.",
    )
    draws: int | None = Field(
        default=None, ge=1, le=10**9, description="Train this many random combinations."
    )
    preset: Preset | None = Field(
        default=None,
        description="What to vary when `vary` is empty: the main regularizers (the default), the "
        "network's size, or the number of training rows.",
    )
    seeds: int | None = Field(
        default=None,
        ge=1,
        le=10**9,
        description="Seeds for each setting. Left out, 4, or 2 for a preset whose runs are slow.",
    )
    folds: int = Field(
        default=1, ge=1, le=100, description="Above 1, cross-validate on the non-test rows."
    )
    device: AskedDevice = "auto"

    @field_validator("vary")
    @classmethod
    def _paths_exist(cls, vary: dict[str, Values]) -> dict[str, Values]:
        for path, values in vary.items():
            if path in _SHARED:
                raise ValueError(f"all settings share '{path}'. Use {_SHARED[path]}")
            if path not in FIELDS:
                raise ValueError(f"there is no {path[:100]!r} to vary. {_suggestion(path[:100])}")
            try:
                json.dumps(values if isinstance(values, list) else None, allow_nan=False)
            except ValueError:
                raise ValueError(f"the values of '{path}' must be finite") from None
        return vary

    @model_validator(mode="after")
    def _choices_agree(self) -> Self:
        if self.preset and self.vary:
            raise ValueError("a preset decides what to vary. Give preset or vary, not both")
        if self.draws and not self.vary:
            raise ValueError("draws needs values to draw from. Give vary too")
        if self.rows.folds > 1:
            raise ValueError("a study trains on every fold. Use folds in place of rows.folds")
        for path, values in self.vary.items():
            if isinstance(values, Range) and not self.draws:
                raise ValueError(f"'{path}' is a range, which has no grid. Set draws, or list it")
        return self


def _suggestion(path: str) -> str:
    near = [known for known in FIELDS if known.endswith(f".{path}") or known.startswith(f"{path}.")]
    if guesses := near or get_close_matches(path, FIELDS, n=1):
        return f"Did you mean '{guesses[0]}'?"
    return "Use a path such as 'dropout.rate' or 'training.learning_rate'"
