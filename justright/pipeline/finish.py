"""Turn a job's runs into its result."""

from collections.abc import Callable

from justright.lessons.catalogue import run_lesson
from justright.pipeline.finish_train import finish_train
from justright.pipeline.finishing import Finished, JobRuns
from justright.spec.jobs import JobSpec, LessonJob, TrainJob


def finish_job(
    spec: JobSpec, trained: JobRuns | None, cancelled: Callable[[], bool] = lambda: False
) -> Finished:
    """A lesson has no runs and does all its work here, so this may raise Cancelled."""
    if isinstance(spec, LessonJob):
        return Finished(run_lesson(spec, cancelled))
    assert trained, "Only a lesson has no dataset"
    match spec:
        case TrainJob():
            return finish_train(spec, trained)
