"""Which jobs and runs become models, and what the test reveal says of them."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt
from sklearn.metrics import confusion_matrix, log_loss

from justright.app import model_desk
from justright.engine.stepper import Stepper
from justright.store import tasks, workers
from justright.worker.reporter import StoreReporter
from justright.worker.work import finish
from tests.models.helpers import QUICK, ROW, numbers, ok, shops
from tests.service.helpers import ENDLESS, WORKER, problem_of

TEST_ROWS = shops().filter(split="test")


def test_a_job_delivers_a_model_with_its_runs_figures_and_no_test_score(bench):
    job = bench.train(bench.shops("label", seed=1))
    model, best = bench.model(job), job["result"]["best"]
    before = model["calibration"]["before"]
    assert before["loss"] == pytest.approx(best["val_loss"], 1e-5)
    assert before["overconfidence_gap"] == pytest.approx(best["overconfidence_gap"], abs=1e-5)
    assert (model["job_id"], model["ensemble"], model["test"]) == (job["id"], None, None)
    listed = bench.get("/models", params={"dataset_id": job["dataset_id"]})
    assert [each["id"] for each in listed] == [model["id"]]


def test_no_model_is_stored_by_a_worker_that_lost_its_job(bench):
    dataset_id, shared = bench.shops("label", seed=2), bench.services
    job_id = bench.submit(dataset_id)

    def lease():
        with shared.engine.begin() as tx:
            return tasks.claim(tx, *tasks.queued_of_job(tx, job_id), "w", 600)

    bench.runner._attempt(lease())
    reporter = StoreReporter(shared.engine, shared.artifacts, last := lease(), None, lambda: False)
    ending = finish(reporter, bench.runner.machine, lambda: False)
    assert ending.model
    with shared.engine.begin() as tx:
        tasks.hand_back(tx, last)
        with pytest.raises(tasks.LeaseLost):
            tasks.complete(tx, last, *ending)
    assert bench.get("/models", params={"dataset_id": dataset_id}) == []
    assert ok(bench.api.post(f"/jobs/{job_id}/cancel"))["model_id"] != ending.model.info.id


def test_runs_of_different_networks_and_folds_make_a_weighted_ensemble(bench, regressor):
    others = [
        bench.train(regressor["dataset_id"], network={"type": "linear"}, rows={"folds": 2}),
        bench.train(regressor["dataset_id"], seed=1, rows={"folds": 2, "fold": 1}),
    ]
    jobs = [regressor, *others]
    model = ok(bench.combine(*jobs, weights=[2, 1, 1]))
    each = [numbers(bench.predict(job, ROW)) for job in jobs]
    together = numbers(bench.predict({"model_id": model["id"]}, ROW))
    np.testing.assert_allclose(together, np.average(each, 0, [2, 1, 1]), rtol=1e-6)
    assert model["calibration"]["rows"] == 480
    assert model["ensemble"]["loss"] < model["ensemble"]["members_mean_loss"]
    on_curves = [job["result"]["best"]["val_loss"] for job in jobs]
    assert [each["held_out_loss"] for each in model["members"]] == pytest.approx(on_curves, 1e-5)


def test_a_cancelled_jobs_run_can_become_a_model(bench, classifier, monkeypatch):
    job_id = bench.submit(classifier["dataset_id"], **ENDLESS)
    step = Stepper.step_

    def cancelling_step(stepper, batch, index):
        if index == 30:
            ok(bench.api.post(f"/jobs/{job_id}/cancel"))
        step(stepper, batch, index)

    monkeypatch.setattr(Stepper, "step_", cancelling_step)
    with bench.services.engine.begin() as tx:  # only a live worker gets to wind its task down
        workers.beat(tx, replace(WORKER, id=bench.runner.worker_id))
    bench.runner.run(*bench.queued(job_id))
    job = bench.get(f"/jobs/{job_id}")
    combined = numbers(bench.predict({"model_id": ok(bench.combine(job))["id"]}, ROW))
    assert (job["state"], combined.shape) == ("cancelled", (1, 3))
    np.testing.assert_array_equal(numbers(bench.predict(job, ROW)), combined)


def test_runs_that_cannot_be_combined_are_refused_with_the_cause(bench, classifier, regressor):
    unstarted = ok(bench.api.post(f"/jobs/{bench.submit(classifier['dataset_id'])}/cancel"))
    assert "has no weights" in problem_of(bench.combine(classifier, unstarted), 422)["detail"]
    assert "different datasets" in problem_of(bench.combine(classifier, regressor), 422)["detail"]
    assert "twice" in problem_of(bench.combine(classifier, classifier), 422)["detail"]
    assert "for each" in problem_of(bench.combine(classifier, weights=[1, 2]), 422)["detail"]
    assert "no run 'x'" in problem_of(bench.combine({"runs": [{"id": "x"}]}), 404)["detail"]
    assert "no model 'x'" in problem_of(bench.predict({"model_id": "x"}, ROW), 404)["detail"]


def test_the_test_score_is_that_of_the_endpoints_predictions(bench, classifier):
    score = ok(bench.reveal(classifier))
    probabilities = numbers(bench.predict_file(classifier, TEST_ROWS))
    labels = np.array(["low", "mid", "top"])[probabilities.argmax(axis=1)]
    assert score["loss"] == pytest.approx(log_loss(TEST_ROWS["label"], probabilities), 1e-5)
    assert score["error"] == np.mean(labels != TEST_ROWS["label"].to_numpy())
    assert score["confusion"]["counts"] == confusion_matrix(TEST_ROWS["label"], labels).tolist()
    for figure in ("loss", "error"):
        assert score[f"{figure}_interval"][0] < score[figure] < score[f"{figure}_interval"][1]


def test_a_regressions_test_score_is_in_the_targets_units(bench, regressor):
    score = ok(bench.reveal(regressor))
    misses = TEST_ROWS["sales"].to_numpy() - numbers(bench.predict_file(regressor, TEST_ROWS))[:, 0]
    reach = bench.model(regressor)["calibration"]["targets"][0]["half_width"]
    assert score["loss"] == pytest.approx(np.sqrt(np.mean(misses**2)), 1e-5)
    assert score["error"] == pytest.approx(np.abs(misses).mean(), 1e-5)
    assert score["coverage"] == np.mean(np.abs(misses) <= reach)
    assert sorted(score["targets"][0]["residuals"]) == pytest.approx(sorted(misses), abs=0.01)


def test_the_dataset_lists_its_reveals_and_comparing_models_is_called_out(bench):
    dataset_id = bench.shops("label", seed=3)
    first, second = (bench.train(dataset_id, seed=seed) for seed in range(2))
    scores = [ok(bench.reveal(job)) for job in (first, first, second)]
    assert [(each["reveals"], each["models_compared"]) for each in scores] == [
        (1, 1),
        (2, 1),
        (3, 2),
    ]
    assert scores[1]["warnings"] == []
    assert "used to compare 2 models" in scores[2]["warnings"][0]
    assert bench.model(first)["test"]["warnings"] == scores[2]["warnings"]
    listed = bench.get(f"/datasets/{dataset_id}")["reveals"]
    assert [each["model_id"] for each in listed] == [each["model_id"] for each in scores]


def test_test_rows_shape_nothing_and_a_label_that_is_no_class_counts_as_wrong(bench):
    table = shops().select(*ROW, "split", "label")
    changed = pl.when(split="test").then(pl.lit("new")).otherwise("label")
    usual, strange = (
        bench.train(bench.upload(each, target="label", split_column="split"))
        for each in (table, table.with_columns(label=changed))
    )
    assert bench.model(usual)["onnx_sha256"] == bench.model(strange)["onnx_sha256"]
    score = ok(bench.reveal(strange))
    assert (score["error"], score["loss"], score["unknown_labels"]) == (1, None, 120)
    assert "120 test rows" in score["warnings"][0]


def test_a_dataset_without_test_rows_has_no_score_and_no_reveal(bench):
    table = shops().select(*ROW, "split", "label").filter(pl.col("split") != "test")
    job = bench.train(bench.upload(table, target="label", split_column="split"))
    assert "no test rows" in problem_of(bench.reveal(job), 409)["detail"]
    assert bench.get(f"/datasets/{job['dataset_id']}")["reveals"] == []


def test_a_model_with_a_class_of_two_rows_is_scored(bench):
    table = shops(202).select("size", label=pl.Series(["a"] * 100 + ["b"] * 100 + ["c"] * 2))
    job = bench.train(bench.upload(table, target="label"), training=QUICK | {"max_epochs": 2})
    assert 0.5 < ok(bench.reveal(job))["loss"] < 1.5
    assert "few rows" in bench.model(job)["warnings"][0]


def test_the_card_keeps_a_users_text_as_text(bench):
    name = "`<b>x</b>` [a](b) | *c*"
    table = shops().select(pl.col("size").alias(name), label=pl.col("label") + "<i>")
    job = bench.train(bench.upload(table, name="<u>.csv", target="label"))
    card = zipfile.ZipFile(io.BytesIO(bench.download(job))).read("README.md").decode()
    page = MarkdownIt().render(card)
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert not any(tag in page for tag in ("<b>", "<i>", "<u>", "<a ", "<em>"))


def test_loaded_models_stay_within_the_memory_bound(bench, classifier, regressor, monkeypatch):
    monkeypatch.setattr(model_desk, "CACHE_BYTES", 1000)
    shared = bench.services
    load = model_desk.ModelDesk(shared.settings, shared.engine, shared.artifacts).predictor
    first = load(classifier["model_id"])
    assert load(classifier["model_id"]) is first
    load(regressor["model_id"])
    assert load(classifier["model_id"]) is not first
