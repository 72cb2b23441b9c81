"""What compression found."""

from typing import Literal

from pydantic import BaseModel, ByteSize, Field

from justright.certificates import DatasetBound


def size_text(size: int) -> str:
    """Such as '7.0 KB', which is 7,000 bytes."""
    return ByteSize(size).human_readable(decimal=True, separator=" ")


def ratio_text(ratio: float) -> str:
    return f"{ratio:,.{1 if ratio < 100 else 0}f}×"


class FileScore(BaseModel):
    """One file that was written, and the validation score of the model decoded from it."""

    label: str
    bytes: int
    val_error: float = Field(description="The share wrong, or MAE.")
    val_loss: float = Field(description="Log loss at the best temperature, or RMSE.")
    weights: int = Field(description="How many are not zero.")


class CompressedFile(BaseModel):
    """The file that a model was decoded from."""

    bytes: int
    ratio: float = Field(description="The original's parameters at four bytes each, over `bytes`.")
    bound: DatasetBound | None = Field(default=None, description="From the file's length in bits.")
    why_no_bound: str | None = None

    @property
    def bound_text(self) -> str | None:
        if self.bound:
            return f"By the file's length: {self.bound.statement}"
        return self.why_no_bound and f"No bound from the file's length: {self.why_no_bound}"


class CompressResult(CompressedFile):
    kind: Literal["compress"] = "compress"
    summary: str
    stages: list[FileScore] = Field(description="From the original to the delivered file.")
    frontier: list[FileScore] = Field(
        description="The files that no smaller one scores as well as, the largest first."
    )
    limit: float | None = Field(
        description="The highest validation error, or RMSE, that was allowed. Null for a size."
    )
    goal_met: bool = Field(description="False if even the best file scores worse than allowed.")
    notes: list[str] = []

    def ratio_of(self, file: FileScore) -> float:
        return self.ratio * self.bytes / file.bytes
