"""What a finished job says."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat

from justright.certificates import CertifyResult
from justright.compression import CompressResult
from justright.curve import L2Equivalents, Point
from justright.findings import StudyResult
from justright.spec.base import default_tag

Colour = Literal["blue", "orange", "green", "purple", "grey"]
Style = Literal["line", "dashed", "dotted", "points", "rings", "bars"]


class TrainResult(BaseModel):
    kind: Literal["train"] = "train"
    summary: str = Field(description="What happened, in a sentence or two.")
    best: Point = Field(description="The figures of the epoch that was kept.")
    l2_equivalents: L2Equivalents | None = None


class TriedSetting(BaseModel):
    """One setting of an auto job, trained once on each fold."""

    label: str
    run_ids: list[str]
    loss: float = Field(description="Out of fold, before calibration: log loss, or RMSE.")
    weight: float = Field(description="Its share of the model. 0 if it was left out.")


class AutoResult(BaseModel):
    kind: Literal["auto"] = "auto"
    summary: str
    folds: int = Field(
        description="1 is the dataset's own split: folds would cost too much, or undo it."
    )
    loss: float = Field(description="The ensemble's, on the rows that also chose its members.")
    settings: list[TriedSetting] = Field(description="The lowest loss first.")


class Axis(BaseModel):
    title: str
    scale: Literal["linear", "log", "percent"] = "linear"
    limits: tuple[FiniteFloat, FiniteFloat] | None = Field(
        default=None, description="The stretch worth showing, if not all of it."
    )


class Series(BaseModel):
    name: str = Field(description="Series with one name share an entry in the legend.")
    x: list[FiniteFloat] | list[str]
    y: list[FiniteFloat]
    colour: Colour
    style: Style = "line"


class Marker(BaseModel):
    """A labelled point. Without `y` it is an upright line, and without `x` a level one."""

    label: str
    x: FiniteFloat | None = None
    y: FiniteFloat | None = None


class Panel(BaseModel):
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    markers: list[Marker] = []


class LessonResult(BaseModel):
    kind: Literal["lesson"] = "lesson"
    summary: str = Field(description="Two sentences on what this run shows.")
    figures: dict[str, int | FiniteFloat] = Field(description="The numbers behind the summary.")
    panels: list[Panel] = Field(description="The chart, as plain data.")


JobResult = Annotated[
    TrainResult | StudyResult | AutoResult | CompressResult | CertifyResult | LessonResult,
    Field(discriminator="kind"),
    default_tag("kind", "train"),
]
