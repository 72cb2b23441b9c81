"""What is concluded from runs: each one's diagnosis, and a study's verdict."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from justright.spec.jobs import TrainJob
from justright.spec.study import StudyJob

Fit = Literal["underfit", "just_right", "overfit", "still_improving", "diverged"]
Metric = Literal["calibrated_loss", "loss", "error", "rmse", "mae"]
Verdict = Literal["better", "no_clear_difference", "all_worse", "not_compared"]
Figure = Literal[
    "train_loss",
    "val_loss",
    "calibrated_loss",
    "train_error",
    "val_error",
    "generalization_gap",
    "overconfidence_gap",
    "weight_norm",
]
Setting = Annotated[
    dict[str, JsonValue], Field(description="How it differs from the baseline, by dotted path.")
]


class Evidence(BaseModel):
    """The figures behind a diagnosis. Losses are log loss, or RMSE."""

    epoch: int | None = Field(description="The epoch that is kept so far.")
    train_loss: float | None
    val_loss: float | None
    last_train_loss: float | None
    last_val_loss: float | None
    guessing_loss: float = Field(description="Of the class shares or the mean, on training rows.")
    parameters: int = Field(description="Context only: it has no say in the label.")
    training_values: int = Field(description="Training rows times targets. Context only.")


class Diagnosis(BaseModel):
    label: Fit
    summary: str = Field(description="The label and its evidence, in a sentence.")
    evidence: Evidence
    advice: str = Field(description="What `next_job` does, short enough for a button.")
    next_job: TrainJob | StudyJob = Field(discriminator="kind", description="POST it as it is.")


class Change(BaseModel):
    """Against the baseline, as a share of its score: −0.08 is 8% lower, and so better."""

    estimate: float
    low: float
    high: float


class SettingScore(BaseModel):
    """One row of the ranked table. Figures are validation means over runs, at their kept epochs."""

    label: str
    setting: Setting
    is_baseline: bool
    run_ids: list[str]
    usable_runs: int = Field(description="With none, the figures are null.")
    diverged_runs: int
    score: float | None = Field(default=None, description="The study's `metric`.")
    score_low: float | None = Field(default=None, description="Of the best seed.")
    score_high: float | None = Field(default=None, description="Of the worst seed.")
    change: Change | None = None
    train_loss: float | None = None
    val_loss: float | None = None
    val_error: float | None = None
    best_epoch: float | None = None
    parameters: int | None = None
    train_rows: int | None = None


class Sweep(BaseModel):
    """Loss against one thing that was varied. The lists are of one length, in the order of x."""

    axis: str = Field(description="A dotted path, `parameters` or `train_rows`.")
    held: Setting | None = Field(description="What its points share. Null for scattered draws.")
    x: list[float]
    labels: list[str]
    score: list[float]
    score_low: list[float]
    score_high: list[float]
    train_loss: list[float]
    val_loss: list[float]


class Reference(BaseModel):
    """A model that is no network, scored on the same validation rows."""

    name: Literal["guess", "linear", "boosted_trees"]
    label: str
    score: float | None = Field(default=None, description="The study's `metric`.")
    val_error: float | None = None
    note: str | None = Field(default=None, description="Why it was cut short or left out.")


class StudyResult(BaseModel):
    kind: Literal["study"] = "study"
    summary: str = Field(description="The verdict in plain words.")
    verdict: Verdict
    winner: str | None = Field(description="The label of the best setting, if it clearly won.")
    delivered: str = Field(description="The label of the setting whose runs make the model.")
    metric: Metric
    metric_name: str = Field(description="Such as 'calibrated validation loss'.")
    confidence: float = Field(description="That all the intervals hold at once.")
    seeds: int
    folds: int
    validation_rows: int
    ranking: list[SettingScore] = Field(description="Best first.")
    sweeps: list[Sweep]
    references: list[Reference]
    notes: list[str] = Field(description="What limits the verdict.")


class Band(BaseModel):
    """One figure over a setting's runs, for each epoch."""

    mean: list[float | None]
    low: list[float | None]
    high: list[float | None]


class SettingCurves(BaseModel):
    label: str
    setting: Setting
    epoch: list[int]
    runs: list[int] = Field(description="How many got this far. Ended ones keep their last value.")
    figures: dict[str, Band]
