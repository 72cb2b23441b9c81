"""What is known about a dataset without loading its rows."""

from math import sqrt
from typing import Any, Literal

from pydantic import BaseModel, Field

from justright.spec.datasets import DatasetOptions, Task
from justright.spec.reading import ColumnKind, Reading

SplitBy = Literal["random", "given", "group", "time"]


class Column(BaseModel):
    name: str
    kind: ColumnKind
    missing: int


class Inspection(BaseModel):
    """How a file is read."""

    rows: int
    columns: list[Column]
    warnings: list[str]
    reading: Reading | None = Field(default=None, description="Of tables only.")


class Splits(BaseModel):
    """Rows in each split."""

    train: int
    validation: int
    test: int


class Thumbnails(BaseModel):
    """The layout of a sprite sheet of training images: a row for each class, in order."""

    tile_size: int = Field(description="The side of one square tile, in pixels.")
    tiles: list[int] = Field(description="How many tiles each row holds.")


class Suspicion(BaseModel):
    """A sign that the scores will be too good, which only the user can judge."""

    kind: Literal["leak", "group", "time"]
    column: str
    warning: str = Field(description="It is among the dataset's warnings too.")
    remedy: dict[str, Any] = Field(description="The change of options that deals with it.")


class DatasetInfo(Inspection):
    """An upload that was read, typed and split."""

    id: str = Field(description="A hash of the content and of how it is split.")
    name: str
    task: Task
    targets: list[str]
    classes: list[str] = Field(description="In the order of the outputs. Empty for regression.")
    splits: Splits
    split_by: SplitBy = "random"
    split_column: str | None = Field(default=None, description="The one that it is split by.")
    units: int | None = Field(
        default=None,
        description="Among the train and validation rows, counting copies and each group once.",
    )
    options: DatasetOptions = Field(
        default=DatasetOptions(), description="With these, the same file makes this dataset again."
    )
    input_shape: list[int] = Field(description="The shape of one row as the network gets it.")
    class_counts: list[int] = Field(default=[], description="Training rows of each class.")
    target_spread: float = Field(
        default=1.0, description="Of a single numeric target: its training standard deviation."
    )
    suspicions: list[Suspicion] = []
    thumbnails: Thumbnails | None = Field(default=None, description="Of images only.")

    @property
    def is_images(self) -> bool:
        return len(self.input_shape) == 3

    @property
    def most_folds(self) -> int:
        """Each fold needs two rows and a unit. Folds of a time split would train on the future."""
        pooled = self.splits.train + self.splits.validation
        return 1 if self.split_by == "time" else min(pooled // 2, self.units or pooled)

    def as_on_curves(self, mean_loss: float) -> float:
        """Log loss as it is, and a standardized squared error as RMSE."""
        return mean_loss if self.classes else sqrt(mean_loss) * self.target_spread

    @property
    def outputs(self) -> int:
        return len(self.classes or self.targets)
