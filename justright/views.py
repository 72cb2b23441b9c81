"""What the REST API answers with. The store builds these, and the client reads them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from justright.curve import Markers, Point, RunOutcome
from justright.data.info import DatasetInfo
from justright.findings import Diagnosis, Setting
from justright.models import Reveal
from justright.results import JobResult
from justright.spec.jobs import JobSpec

JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
RunState = Literal[JobState, "diverged"]
FINISHED: frozenset[JobState] = frozenset({"succeeded", "failed", "cancelled"})


class Upload(BaseModel):
    """A stored file, to make datasets of."""

    id: str = Field(description="A hash of its bytes.")
    name: str
    bytes: int


class Dataset(DatasetInfo):
    upload_id: str | None = Field(description="The file that it was made of.")
    created_at: datetime
    reveals: list[Reveal] = Field(
        default=[],
        description="Each reading of test rows, in any dataset of this file with this target.",
    )


class Sample(BaseModel):
    """A dataset that needs no upload."""

    name: str
    title: str
    description: str


class Run(Markers):
    id: str
    state: RunState
    label: str = Field(description="Its setting in words. Runs that share a setting share it.")
    stage: int | None = Field(
        description="In a compress or certify job, from 1. Runs side by side share it."
    )
    setting: Setting
    seed: int
    fold: int | None = Field(description="Under cross-validation, the fold that it validates on.")
    epoch: int = Field(description="Epochs completed so far.")
    resumed_from_epoch: int | None
    outcome: RunOutcome | None
    diagnosis: Diagnosis | None = Field(description="From its first epoch on. A stage has none.")
    error: str | None = Field(description="Why its pack failed.")


class JobSummary(BaseModel):
    id: str
    kind: str
    state: JobState
    dataset_id: str | None
    dataset_name: str | None
    spec: JobSpec
    submitted_by: str | None = Field(default=None, description="The name of the token.")
    certify_number: int | None = Field(
        default=None, description="Counts the certify jobs on one file and target, from 1."
    )
    result: JobResult | None
    model_id: str | None
    error: str | None = Field(description="Why the job failed.")
    cancel_requested: bool
    queue_place: int | None = Field(default=None, description="While it is queued. 1 is next.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Job(JobSummary):
    runs: list[Run]
    workers_alive: int = Field(description="Those that may take it. With none, it waits.")

    @computed_field(description="Why nothing of it is running, in words.")  # type: ignore[prop-decorator]
    @property
    def waiting(self) -> str | None:
        if self.state in FINISHED:
            return None
        if self.workers_alive:
            return f"Queued, at place {self.queue_place}" if self.queue_place else None
        if self.spec.device == "gpu":
            return "No GPU worker is alive, so it waits. On a host with a GPU: justright worker"
        return "No worker is alive yet. If none is starting, run: justright worker"


class WorkerStatus(BaseModel):
    """One process that trains."""

    id: str
    host: str
    pid: int
    device: str = Field(description="cpu, or a GPU such as cuda:0.")
    threads: int
    memory_bytes: int = Field(description="Of its device.")
    state: Literal["busy", "idle", "silent"] = Field(description="Silent: it may be dead.")
    job_id: str | None
    job_kind: str | None
    dataset_name: str | None
    heartbeat_at: datetime
    silent_seconds: float = Field(description="Since that heartbeat, by the database's clock.")


class PointEvent(Point):
    run_id: str


class Token(BaseModel):
    """A token or a sign-in link, without its secret."""

    id: str
    name: str
    kind: Literal["token", "setting", "link"] = Field(description="A setting is JUSTRIGHT_TOKEN.")
    read_only: bool
    made_by: str | None = Field(description="The name of the token that made it, if any did.")
    created_at: datetime
    used_at: datetime | None = Field(description="Its last use, to within a minute.")
    revoked_at: datetime | None

    @property
    def access(self) -> str:
        return "revoked" if self.revoked_at else "read-only" if self.read_only else "read-write"


class NewToken(Token):
    secret: str = Field(description="Send it as 'Authorization: Bearer SECRET'.")


class FieldError(BaseModel):
    field: str = Field(description="A dotted path into what was sent.")
    message: str


class Problem(BaseModel):
    """An error, as RFC 9457 lays it out."""

    title: str
    status: int
    detail: str = Field(description="The thing, the cause and the way out.")
    errors: list[FieldError] = Field(default=[], description="Set when fields fail validation.")
