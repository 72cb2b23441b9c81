"""Run the lesson that a job names."""

from collections.abc import Callable
from typing import Any

import torch

from justright.lessons import (
    dropout_is_l2,
    ensembles,
    goldilocks,
    implicit_regularization,
    its_guarantee,
    l1_is_sparse,
    loss_before_error,
    no_free_lunch,
)
from justright.lessons.lab import Lab
from justright.results import LessonResult
from justright.spec import lessons as specs
from justright.spec.jobs import LessonJob

_TEACHERS: dict[type[specs.AnyLesson], Callable[[Any, Lab], LessonResult]] = {
    specs.Goldilocks: goldilocks.teach,
    specs.NoFreeLunch: no_free_lunch.teach,
    specs.LossBeforeError: loss_before_error.teach,
    specs.ImplicitRegularization: implicit_regularization.teach,
    specs.ItsGuarantee: its_guarantee.teach,
    specs.DropoutIsL2: dropout_is_l2.teach,
    specs.L1IsSparse: l1_is_sparse.teach,
    specs.Ensembles: ensembles.teach,
}


def run_lesson(job: LessonJob, cancelled: Callable[[], bool] = lambda: False) -> LessonResult:
    """Raise Cancelled soon after `cancelled` says so."""
    # The networks are too small to gain from more, and the count can change the rounding.
    torch.set_num_threads(1)
    return _TEACHERS[type(job.lesson)](job.lesson, Lab(job.seed, cancelled))
