"""An auto job, from the request to a model that predicts."""

import json

import numpy as np
import pytest

from justright.spec.runs import RunSpec
from justright.store import tasks
from tests.models.helpers import ROW, Bench, numbers, ok, pictures, shops, zipped
from tests.support.processes import run_justright


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with Bench(tmp_path_factory.mktemp("home")) as bench:
        yield bench


def submit(bench, dataset_id):
    spec = {"kind": "auto", "dataset_id": dataset_id, "time_budget_s": 3}
    return ok(bench.api.post("/jobs", json=spec))["id"]


def finish(bench, job_id):
    bench.runner.run(*bench.queued(job_id))
    job = bench.get(f"/jobs/{job_id}")
    assert job["state"] == "succeeded", job["error"]
    return job


@pytest.mark.parametrize(("target", "guessing"), [("label", np.log(3)), ("sales", 1100)])
def test_auto_delivers_the_ensemble_that_its_result_describes(bench, target, guessing):
    job = finish(bench, submit(bench, bench.shops(target)))
    settings, model = job["result"]["settings"], bench.model(job)
    chosen = {
        run: each["weight"] / len(each["run_ids"])
        for each in settings
        for run in each["run_ids"]
        if each["weight"]
    }
    assert {each["run_id"]: each["weight"] for each in model["members"]} == pytest.approx(chosen)
    assert [each["loss"] for each in settings] == sorted(each["loss"] for each in settings)
    assert ok(bench.reveal(job))["loss"] < 0.9 * guessing


def test_auto_works_on_images(bench):
    job = finish(bench, submit(bench, bench.upload(zipped(pictures(12)), "pictures.zip")))
    assert "lenet5" in {each["label"].partition(",")[0] for each in job["result"]["settings"]}
    assert ok(bench.reveal(job))["loss"] < 1


def test_a_second_attempt_drops_the_runs_that_it_would_not_have_chosen(bench):
    job_id = submit(bench, bench.shops("label"))
    with bench.services.engine.begin() as tx:
        lease = tasks.take(tx, *tasks.queued_of_job(tx, job_id), "gone", 10)
        [stale] = tasks.add_runs(tx, lease, [RunSpec()])
        tasks.hand_back(tx, lease)
    assert stale not in [run["id"] for run in finish(bench, job_id)["runs"]]


def test_the_served_model_has_the_trainers_bins_scale_and_activation(bench):
    job = bench.train(
        bench.shops("sales"),
        network={"hidden": [16, 16], "activation": "silu", "input_scale": True},
        inputs={"bins": 6, "edges": "tree"},
        regularizers=[{"type": "dropout", "input_rate": 0.1}],
    )
    rows = shops().filter(split="validation")
    predicted = numbers(bench.predict(job, *rows.select(*ROW).to_dicts()))[:, 0]
    rmse = np.sqrt(np.mean(np.square(predicted - rows["sales"].to_numpy())))
    assert rmse == pytest.approx(job["result"]["best"]["val_loss"], 1e-4)


def test_the_command_follows_an_auto_job_to_its_model(embedded_service, tmp_path):
    shops().select(*ROW, "label").write_csv(tmp_path / "shops.csv")
    options = ["--target", "label", "--time-budget", 2, "--seed", 5, "--json"]
    done = run_justright("auto", tmp_path / "shops.csv", *options, env=embedded_service.env)

    assert done.returncode == 0, done.stderr
    job = json.loads(done.stdout)
    assert (job["spec"]["time_budget_s"], job["spec"]["seed"]) == (2, 5)
    assert f"Model: {job['model_id']}" in done.stderr
