"""Run a lesson in this process."""

from functools import cache

import pytest

from justright.lessons.catalogue import run_lesson
from justright.spec.jobs import LessonJob

every_seed = pytest.mark.parametrize("seed", range(4))


@cache
def taught(name, seed=0, **parameters):
    return run_lesson(LessonJob(lesson={"type": name, **parameters}, seed=seed))


def drawn(result, title, name):
    """The series of this name, in the panel whose title starts so."""
    (panel,) = (panel for panel in result.panels if panel.title.startswith(title))
    return [series for series in panel.series if series.name == name]
