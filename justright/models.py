"""A delivered model, as the REST API and the bundle describe it."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from justright.certificates import Certificate
from justright.compression import CompressedFile
from justright.spec.base import Spec
from justright.spec.datasets import Task
from justright.spec.runs import RunSpec

MOST_MEMBERS = 256
COVERAGE = 0.9

Interval = tuple[float, float]
DownloadFormat = Literal["bundle", "compressed", "certificate"]
SUFFIXES: dict[DownloadFormat, str] = {
    "bundle": ".zip",
    "compressed": ".jrz",
    "certificate": ".json",
}


class ReliabilityBin(BaseModel):
    """The rows whose top probability lies in one fifteenth of 0 to 1. Empty bins are left out."""

    low: float
    high: float
    rows: int
    confidence: float = Field(description="Their mean top probability.")
    share_right: float


class Reliability(BaseModel):
    """How far probabilities can be taken at face value."""

    loss: float = Field(description="Log loss.")
    brier: float = Field(description="Squared distance to the true class, summed over classes.")
    ece: float = Field(description="Expected calibration error over the bins.")
    overconfidence_gap: float = Field(description="Mean top probability minus the share right.")
    bins: list[ReliabilityBin]


class TemperatureCalibration(BaseModel):
    method: Literal["temperature"] = "temperature"
    rows: int = Field(description="Held-out rows. They also chose the members' epochs.")
    temperature: float = Field(description="Divides the logarithms of the mean probabilities.")
    before: Reliability
    after: Reliability = Field(description="Each row at a temperature fitted on other rows.")

    @property
    def numbers(self) -> tuple[float, ...]:
        """All that a prediction needs."""
        return (self.temperature,)


class TargetInterval(BaseModel):
    target: str
    half_width: float = Field(description="In the target's units.")
    coverage: float | None = Field(description="Of each row by a width fitted on other rows.")


class ConformalCalibration(BaseModel):
    method: Literal["conformal"] = "conformal"
    rows: int = Field(description="Held-out rows. They also chose the members' epochs.")
    level: float = COVERAGE
    approximate: bool = Field(default=True, description="Because those rows chose the epochs.")
    targets: list[TargetInterval]

    @property
    def numbers(self) -> tuple[float, ...]:
        return tuple(target.half_width for target in self.targets)


Calibration = Annotated[
    TemperatureCalibration | ConformalCalibration, Field(discriminator="method")
]


class Member(BaseModel):
    run_id: str
    weight: float
    spec: RunSpec
    parameters: int
    held_out_rows: int
    held_out_loss: float = Field(description="On its own held-out rows, before calibration.")


class EnsembleGain(BaseModel):
    """Held-out losses before calibration. No member is scored on a row that it trained on."""

    loss: float
    members_mean_loss: float = Field(description="Weighted, on the same rows as `loss`.")
    best_run_id: str = Field(description="The member that does best against the ensemble.")
    best_member_loss: float
    loss_on_best_members_rows: float = Field(description="The ensemble's, to set beside that.")


class DropoutSite(BaseModel):
    """A stretch of the columns of the ONNX file's `dropout_masks`."""

    units: int
    rate: float


class ModelSummary(BaseModel):
    id: str
    job_id: str | None = Field(description="Null if it was made from chosen runs.")
    dataset_id: str
    dataset_name: str
    task: Task
    networks: list[str] = Field(description="The types of its members, each once.")
    member_count: int
    parameters: int
    held_out_loss: float = Field(description="After calibration. It is not a test score.")
    compressed: CompressedFile | None = Field(default=None, description="If it is compressed.")
    created_at: datetime


class ModelInfo(ModelSummary):
    """Everything that is known at delivery. The test rows had no part in it."""

    takes: Literal["table", "images"]
    input_shape: list[int] = Field(description="Of one row of the ONNX file's `x`.")
    features: list[str] = Field(description="The columns that a row needs.")
    other_columns: list[str] = Field(description="The dataset's other columns.")
    targets: list[str]
    classes: list[str]
    members: list[Member]
    ensemble: EnsembleGain | None = Field(description="Null for a single network.")
    calibration: Calibration
    dropout: list[DropoutSite] = Field(description="Empty if Monte Carlo dropout does not apply.")
    certificate: Certificate | None = Field(default=None, description="If it is certified.")
    onnx_sha256: str = Field(description="Names the predictor.")
    warnings: list[str]


class Confusion(BaseModel):
    classes: list[str]
    counts: list[list[int]] = Field(description="counts[true class][predicted class].")


class TargetScore(BaseModel):
    """One target, in its own units."""

    target: str
    rmse: float
    mae: float
    coverage: float = Field(description="The share of rows inside their 90% interval.")
    coverage_interval: Interval
    predicted: list[float] = Field(description="Of a sample of the rows.")
    residuals: list[float] = Field(description="True minus predicted, for the same sample.")


class Score(BaseModel):
    """Figures on the test rows. Intervals are at 95%, and null where one unit is all there is."""

    rows: int
    loss: float | None = Field(description="Log loss or RMSE. Null if no label is a class.")
    loss_interval: Interval | None
    error: float = Field(description="The share wrong, or MAE.")
    error_interval: Interval | None
    ece: float | None = None
    reliability: Reliability | None = None
    confusion: Confusion | None = None
    unknown_labels: int = Field(default=0, description="Rows whose label is no class.")
    coverage: float | None = Field(default=None, description="The mean over the targets.")
    targets: list[TargetScore] = []
    warnings: list[str] = []


class Revealed(Score):
    model_id: str
    reveals: int = Field(
        description="Readings of test rows, in all datasets of this file and target."
    )
    models_compared: int = Field(description="How many different models were scored on them.")


class Reveal(BaseModel):
    """One reading of a dataset's test rows."""

    dataset_id: str
    model_id: str
    model_deleted: bool = False
    caller: str = Field(description="The name of the token that asked.")
    loss: float | None
    error: float
    created_at: datetime


class Model(ModelInfo):
    test: Revealed | None = Field(description="Null until the test score has been asked for.")


class ChosenRuns(Spec):
    """Runs of one dataset, from any jobs, to make a model of."""

    run_ids: list[Annotated[str, Field(max_length=100)]] = Field(
        min_length=1, max_length=MOST_MEMBERS
    )
    weights: list[Annotated[float, Field(ge=1e-9, le=1e9)]] | None = Field(
        default=None, description="One for each run. Left out, they are equal."
    )

    @model_validator(mode="after")
    def _each_run_once(self) -> Self:
        if len(set(self.run_ids)) < len(self.run_ids):
            raise ValueError("run_ids names a run twice. Name it once, and give it more weight")
        if self.weights is not None and len(self.weights) != len(self.run_ids):
            raise ValueError("weights must hold one number for each of run_ids")
        return self

    @property
    def members(self) -> dict[str, float]:
        return dict(zip(self.run_ids, self.weights or [1.0] * len(self.run_ids), strict=True))
