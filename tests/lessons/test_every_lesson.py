"""What holds for all lessons. A new one gets these tests by being in LESSONS."""

import re
from pathlib import Path

import plotly.graph_objects as go
import pytest
from pydantic import TypeAdapter

from justright.charts.lessons import lesson_figures
from justright.charts.theme import DARK
from justright.errors import Cancelled
from justright.lessons.catalogue import run_lesson
from justright.results import JobResult
from justright.spec.jobs import LessonJob
from justright.spec.lessons import describe_lessons
from tests.lessons.helpers import taught

MANUAL = (Path(__file__).parents[2] / "docs/lessons.md").read_text(encoding="utf-8")

pytestmark = pytest.mark.parametrize("lesson", describe_lessons(), ids=lambda lesson: lesson.name)


def test_the_seed_alone_decides_the_result(lesson):
    assert run_lesson(LessonJob(lesson=lesson.name)) == taught(lesson.name, 0)
    assert taught(lesson.name, 1).panels != taught(lesson.name, 0).panels


def test_the_smallest_parameters_give_two_sentences_and_a_storable_result(lesson):
    smallest = {name: schema["minimum"] for name, schema in lesson.parameters.items()}
    result = taught(lesson.name, **smallest)

    assert len(re.findall(r"\.(?: |$)", result.summary)) == 2
    assert TypeAdapter(JobResult).validate_json(result.model_dump_json()) == result


def test_a_cancelled_lesson_stops_without_a_result(lesson):
    with pytest.raises(Cancelled):
        run_lesson(LessonJob(lesson=lesson.name), cancelled=lambda: True)


def test_plotly_accepts_a_titled_figure_for_each_panel(lesson):
    result = taught(lesson.name, 0)
    figures = [go.Figure(figure) for figure in lesson_figures(result, DARK)]

    assert [figure.layout.title.text for figure in figures] == [p.title for p in result.panels]
    assert {trace.type for figure in figures for trace in figure.data} <= {"scatter", "bar"}


def test_the_manual_gives_each_default_and_range(lesson):
    (row,) = (line for line in MANUAL.splitlines() if line.startswith(f"| `{lesson.name}` |"))

    for name, schema in lesson.parameters.items():
        assert f"`{name}` {schema['default']:g} ({schema['minimum']}–{schema['maximum']})" in row
