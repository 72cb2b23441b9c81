"""The kinds of job that can be submitted."""

from typing import Annotated, Literal

from pydantic import Discriminator, Field

from justright.spec.base import AskedDevice, Spec, default_tag
from justright.spec.certify import CertifyJob
from justright.spec.compress import CompressJob
from justright.spec.lessons import Goldilocks, LessonSpec
from justright.spec.runs import RunSpec
from justright.spec.study import StudyJob


class TrainJob(RunSpec):
    """Train one network on a dataset."""

    kind: Literal["train"] = "train"
    dataset_id: str = Field(max_length=100, title="Dataset")
    device: AskedDevice = "auto"


class AutoJob(Spec):
    """Search settings for as long as the budget lasts, and deliver an ensemble of the best."""

    kind: Literal["auto"] = "auto"
    dataset_id: str = Field(max_length=100, title="Dataset")
    time_budget_s: float = Field(
        default=60,
        ge=2,
        le=86_400,
        title="Time budget",
        description="Seconds from the job's start to its model. Time in the queue does not count.",
    )
    seed: int = Field(default=0, ge=0, lt=2**53, description="Decides what is tried.")
    device: AskedDevice = "auto"


class LessonJob(Spec):
    """Run an experiment on generated data, where the right answer is known."""

    kind: Literal["lesson"] = "lesson"
    lesson: LessonSpec = Goldilocks()
    seed: int = Field(default=0, ge=0, lt=2**53, description="Decides the data and every run.")
    device: AskedDevice = "auto"


# They train one stage after another, all in the task that finishes the job.
StagedJob = CompressJob | CertifyJob
STAGED_KINDS = ("compress", "certify")

# Not Field(discriminator=...), which FastAPI would apply before the tag gets its default.
JobSpec = Annotated[
    TrainJob | StudyJob | AutoJob | CompressJob | CertifyJob | LessonJob,
    Discriminator("kind"),
    default_tag("kind", "train"),
]
