"""How an upload becomes a dataset."""

from typing import Literal

from pydantic import Field

from justright.spec.base import Spec

Task = Literal["classification", "regression"]


class DatasetOptions(Spec):
    """The choices that go with an uploaded file."""

    target: str | None = Field(default=None, description="The column to predict.")
    task: Task | None = Field(default=None, description="Left out, the target's values decide.")
    split_column: str | None = Field(
        default=None, description="A column that says train, validation or test for each row."
    )
    seed: int = Field(default=0, ge=0, lt=2**53, description="Decides the random split.")
