"""Turn a job's runs into its result."""

from collections.abc import Callable

from justright.lessons.catalogue import run_lesson
from justright.pipeline.finish_auto import finish_auto
from justright.pipeline.finish_study import finish_study
from justright.pipeline.finish_train import finish_train
from justright.pipeline.finishing import Finished, JobRuns
from justright.spec.jobs import AutoJob, LessonJob, TrainJob
from justright.spec.study import StudyJob


def finish_job(
    spec: TrainJob | StudyJob | AutoJob | LessonJob,
    trained: JobRuns | None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Finished:
    """A lesson has no runs and does all its work here, so this may raise Cancelled."""
    if isinstance(spec, LessonJob):
        return Finished(run_lesson(spec, cancelled))
    assert trained, "Only a lesson has no dataset"
    match spec:
        case TrainJob():
            return finish_train(spec, trained)
        case AutoJob():
            return finish_auto(trained)
        case StudyJob():
            return finish_study(spec, trained, cancelled)
