"""Clone, and the commands for jobs that exist."""

import json

import pytest
from pydantic import TypeAdapter

from justright.client import Client
from justright.spec.cloning import changed_fields
from justright.spec.jobs import JobSpec
from justright.store import workers
from tests.models.helpers import ok
from tests.service.helpers import WORKER, problem_of

SPECS = TypeAdapter(JobSpec)
DROPOUT, L2 = {"type": "dropout", "rate": 0.3, "input_rate": 0.1}, {"type": "l2", "strength": 2}


@pytest.mark.parametrize(
    ("old", "changes", "new"),
    [
        (
            {"training": {"max_epochs": 3}},
            {"training": {"batch_size": 8}},
            {"training": {"max_epochs": 3, "batch_size": 8}},
        ),
        ({"seed": 4, "device": "gpu"}, {"seed": None}, {"device": "gpu"}),
        ({}, {"training": {"optimizer": "sgd"}}, {"training": {"optimizer": "sgd"}}),
        (
            {"network": {"hidden": [4]}},
            {"network": {"type": "linear"}},
            {"network": {"type": "linear"}},
        ),
        (
            {"regularizers": [DROPOUT]},
            {"dropout": {"rate": 0.5}, "l2": {"strength": 2}},
            {"regularizers": [DROPOUT | {"rate": 0.5}, L2]},
        ),
        ({"regularizers": [DROPOUT, L2]}, {"dropout": None}, {"regularizers": [L2]}),
        ({"seed": 2}, {"kind": "study"}, {"kind": "study", "seed": 2}),
        (
            {"kind": "certify", "training": {"max_epochs": 3}},
            {},
            {"kind": "certify", "training": {"max_epochs": 3}},
        ),
    ],
)
def test_a_clone_is_the_job_that_one_would_have_written(old, changes, new):
    old, new = (SPECS.validate_python({"dataset_id": "d", **each}) for each in (old, new))
    assert SPECS.validate_python(changed_fields(old, changes)) == new


def test_a_clone_is_checked_and_keyed_like_any_submit(bench):
    old = bench.get(f"/jobs/{bench.submit(bench.shops('label'))}")
    path, key = f"/jobs/{old['id']}/clone", {"Idempotency-Key": "once"}

    first, again = (ok(bench.api.post(path, headers=key)) for _ in range(2))
    assert first["spec"] == old["spec"] and old["id"] != first["id"] == again["id"]
    refused = problem_of(bench.api.post(path, json={"training": {"max_epochs": 0}}), 422)
    assert [error["field"] for error in refused["errors"]] == ["training.max_epochs"]
    assert "for images" in bench.api.post(path, json={"network": {"type": "resnet"}}).text
    problem_of(bench.api.post("/jobs/nothing/clone"), 404)


def test_commands_take_a_job_from_the_queue_to_its_deletion(bench, run, monkeypatch):
    follow = Client.follow

    def work_then_follow(client, job_id):
        for task_id in bench.queued(job_id):
            bench.runner.run(task_id)
        return follow(client, job_id)

    monkeypatch.setattr(Client, "follow", work_then_follow)
    assert run("workers").stdout.startswith("No worker is alive")
    with bench.services.engine.begin() as tx:
        workers.beat(tx, WORKER)
    assert run("workers").stdout.splitlines()[1].split()[:5] == [
        "gpu-host",
        "1",
        "cpu",
        "1",
        "idle",
    ]

    dataset_id = bench.shops("label")
    first, second = bench.submit(dataset_id), bench.submit(dataset_id)
    assert run("jobs").stdout.splitlines()[1].startswith(f"{second}  train  queued, place 2")
    assert run("delete", "job", first).stdout == f"Deleted job {first}.\n"
    assert json.loads(run("jobs", "--json").stdout)[0]["queue_place"] == 1

    assert run("cancel", second).stdout == "The job was cancelled.\n"
    assert run("follow", second).exit_code == 3
    assert "Model: " in run("resume", second).stdout
    assert run("cancel", second).stdout.startswith("The job had already succeeded.")

    clone = json.loads(run("clone", second, "--set", "dropout.rate=0.25", "--json").stdout)
    assert (clone["state"], clone["runs"][0]["label"]) == ("succeeded", "Dropout 0.25")
    run("delete", "job", second, clone["id"])
    run("delete", "dataset", dataset_id)
    assert bench.get("/datasets") == bench.get("/models") == []
