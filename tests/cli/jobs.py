"""Jobs and points as a server would send them."""

from datetime import UTC, datetime

from justright.spec.jobs import TrainJob
from justright.views import Job, PointEvent


def a_job(state: str, workers_alive: int = 1) -> Job:
    unset = {name: None for name, field in Job.model_fields.items() if field.is_required()}
    known = {
        "id": "j",
        "kind": "train",
        "state": state,
        "spec": TrainJob(dataset_id="d"),
        "cancel_requested": False,
        "created_at": datetime(2025, 1, 1, tzinfo=UTC),
        "runs": [],
        "workers_alive": workers_alive,
    }
    return Job(**unset | known)


def a_point(epoch: int, **figures: float) -> PointEvent:
    return PointEvent(run_id="r", epoch=epoch, seconds=0, **figures)
