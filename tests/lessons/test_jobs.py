"""A lesson as a job: over REST, in the worker and from the command line."""

import json

import pytest

from justright.engine.stepper import Stepper
from justright.pipeline import finish
from tests.cli.refusals import refusal
from tests.lessons.helpers import taught
from tests.service.helpers import problem_of, sqlite_only
from tests.support.processes import run_justright
from tests.support.waiting import wait_until


def submit(api, lesson):
    return api.post("/jobs", json={"kind": "lesson", "lesson": lesson})


@sqlite_only
def test_every_listed_lesson_is_accepted_by_name_with_its_listed_defaults(api):
    lessons = api.get("/lessons").json()

    assert len(lessons) == 8
    for lesson in lessons:
        job = submit(api, lesson["name"]).json()
        defaults = {name: schema["default"] for name, schema in lesson["parameters"].items()}
        assert job["spec"]["lesson"] == {"type": lesson["name"], **defaults}
        assert (job["state"], job["dataset_id"], job["runs"]) == ("queued", None, [])


@sqlite_only
@pytest.mark.parametrize(
    ("lesson", "field", "words"),
    [
        ("porridge", "lesson.type", "is not one of 'goldilocks'"),
        ({"type": "ensembles", "members": 1000}, "lesson.members", "less than or equal to 32"),
        ({"type": "ensembles", "member": 2}, "lesson.member", "Did you mean 'members'?"),
    ],
)
def test_a_bad_lesson_is_refused_with_the_path_of_its_field(api, lesson, field, words):
    (error,) = problem_of(submit(api, lesson), 422)["errors"]

    assert error["field"] == field
    assert words in error["message"]


@sqlite_only
def test_a_cancel_stops_a_lesson_in_the_middle_of_training(api, queue, runner, monkeypatch):
    job_id, steps = submit(api, "ensembles").json()["id"], []

    def finish_job(spec, trained, cancelled):
        return finish.finish_job(
            spec, trained, lambda: bool(steps) and wait_until(cancelled, "the cancel")
        )

    monkeypatch.setattr(Stepper, "step_", lambda *_: steps.append(queue.cancel(job_id)))
    monkeypatch.setattr("justright.worker.work.finish_job", finish_job)
    runner.run(queue.queued(job_id)[0])

    job = queue.job(job_id)
    assert (job.state, job.result, len(steps)) == ("cancelled", None, 1)


def test_a_shutdown_hands_a_lesson_back_and_the_next_attempt_finishes_it(
    api, queue, runner, monkeypatch
):
    job_id = submit(api, "ensembles").json()["id"]
    with monkeypatch.context() as patch:
        patch.setattr(Stepper, "step_", lambda *_: setattr(runner, "shutting_down", True))
        runner.run(queue.queued(job_id)[0])
    assert queue.job(job_id).state == "queued"

    runner.shutting_down = False
    runner.run(queue.queued(job_id)[0])
    assert queue.job(job_id).result == taught("ensembles", 0)


def test_the_command_runs_a_lesson_on_a_real_service(embedded_service):
    words = ["lesson", "ensembles", "--set", "members=3", "--seed", 5]
    expected = taught("ensembles", 5, members=3)

    job = json.loads(run_justright(*words, "--json", env=embedded_service.env).stdout)
    plain = run_justright(*words, env=embedded_service.env)

    assert job == embedded_service.job(job["id"])
    assert job["result"]["figures"] == pytest.approx(expected.figures)
    assert plain.returncode == 0
    assert f"{expected.summary}\n  mean_member_loss " in plain.stdout


def test_the_command_lists_lessons_and_refuses_a_typo_with_no_server(embedded_env):
    listed = run_justright("lesson", env=embedded_env).stdout
    typo = run_justright("lesson", "goldilocks", "--set", "row=30", env=embedded_env)

    assert "goldilocks: Polynomials" in listed
    assert "max_order=15" in listed
    assert refusal(typo).endswith("Did you mean 'rows'? See: justright lesson")
