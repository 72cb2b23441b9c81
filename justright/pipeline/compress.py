"""A compress job, from a model to a small file."""

from justright.models import ModelInfo
from justright.pipeline.finishing import Delivered, JobRuns
from justright.pipeline.stages import Stages
from justright.results import JobResult
from justright.spec.compress import CompressJob


def compress(
    spec: CompressJob, source: ModelInfo, members: JobRuns, stages: Stages
) -> tuple[JobResult, Delivered]:
    raise NotImplementedError
