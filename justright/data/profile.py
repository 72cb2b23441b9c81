"""What a dataset's columns look like. No test row has a part in it."""

from pydantic import BaseModel, Field

from justright.data.info import Column


class Bar(BaseModel):
    label: str
    rows: int


class Distribution(BaseModel):
    """A histogram of numbers or dates, or the most common categories."""

    bars: list[Bar] = []
    distinct: int = Field(default=0, description="How many different values there are.")
    lowest: str | None = Field(default=None, description="Null for categories.")
    highest: str | None = None


class ColumnProfile(Column):
    preview: list[str | None] = Field(description="Its values in `preview_rows`, as read.")
    distribution: Distribution


class Profile(BaseModel):
    sampled_rows: int = Field(description="The train and validation rows that are counted.")
    preview_rows: list[int] = Field(description="Counted from 1 below the header.")
    matching_columns: int = Field(description="How many there are, on all pages together.")
    columns: list[ColumnProfile]
    targets: dict[str, Distribution] = Field(description="Of the first targets of a regression.")
