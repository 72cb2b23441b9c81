"""How an upload becomes a dataset."""

from typing import Any, Literal

from pydantic import Field

from justright.spec.reading import ReadOptions

Task = Literal["classification", "regression"]
SPLIT_OPTIONS = ("split_column", "group_column", "time_column")


class DatasetOptions(ReadOptions):
    """The choices that go with an uploaded file."""

    target: str | list[str] | None = Field(
        default=None, description="The column of a table to predict, or several for regression."
    )
    task: Task | None = Field(default=None, description="Left out, the target's values decide.")
    split_column: str | None = Field(
        default=None, description="A column that says train, validation or test for each row."
    )
    group_column: str | None = Field(
        default=None, description="Rows with one value here, such as a patient's, share a split."
    )
    time_column: str | None = Field(
        default=None, description="The oldest rows train, and the newest are the test rows."
    )
    keep_columns: list[str] = Field(
        default=[], description="Columns to use although they look like row numbers or identifiers."
    )
    keep_wild_targets: bool = Field(
        default=False, description="Keep the rows whose target is so far out that it looks wrong."
    )
    image_size: int | None = Field(
        default=None, ge=4, le=512, description="Resize images to a square with this side."
    )
    seed: int = Field(default=0, ge=0, lt=2**53, description="Decides the random split.")

    def changed_by(self, changes: "DatasetOptions") -> "DatasetOptions":
        """With the fields that were set there. Kinds add up, and a split replaces any other."""
        given: dict[str, Any] = changes.model_dump(exclude_unset=True)
        if any(given.get(option) for option in SPLIT_OPTIONS):
            given = dict.fromkeys(SPLIT_OPTIONS) | given
        if changes.kinds:
            given["kinds"] = self.kinds | changes.kinds
        return self.model_copy(update=given)

    @property
    def targets(self) -> list[str]:
        """The target columns, without the blanks that an untouched form field sends."""
        names = [self.target] if isinstance(self.target, str) else self.target or []
        return [name for name in names if name]
