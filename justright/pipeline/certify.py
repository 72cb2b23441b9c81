"""A certify job, from a dataset to a model and its certificate."""

from justright.pipeline.finishing import Delivered
from justright.pipeline.stages import Stages
from justright.results import JobResult
from justright.spec.certify import CertifyJob


def certify(spec: CertifyJob, stages: Stages) -> tuple[JobResult, Delivered]:
    raise NotImplementedError
