"""A compress job, over REST."""

import numpy as np
import polars as pl
import pytest

from justright.analysis.ensembles import Predicted
from justright.certify.verify import bound_in, read_bundle, verify_from_upload
from justright.compress.goals import Allowance, Scores
from justright.data import folder as files
from justright.store import datasets
from tests.models.conftest import bench as bench
from tests.models.helpers import QUICK, ROW, numbers, ok, pictures, shops, zipped
from tests.service.helpers import problem_of

WIDE = {"hidden": [64, 64]}


def submit(bench, model_id, **spec):
    spec = {"kind": "compress", "model_id": model_id, "effort": 0.15, **spec}
    return bench.api.post("/jobs", json=spec)


def compress(bench, model_id, **spec):
    job_id = ok(submit(bench, model_id, **spec))["id"]
    bench.runner.run(*bench.queued(job_id))
    return bench.get(f"/jobs/{job_id}")


def file_of(bench, job):
    path = f"/models/{job['model_id']}/download"
    return bench.api.get(path, params={"format": "compressed"}).raise_for_status().content


@pytest.fixture(autouse=True, scope="module")
def few_taught_rows():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("justright.pipeline.compress_teacher._TAUGHT_ROWS", 2000)
        yield


@pytest.fixture(scope="module")
def original(bench):
    return bench.train(bench.shops("label"), network=WIDE)


@pytest.fixture(scope="module")
def compressed(bench, original):
    job = compress(bench, original["model_id"])
    assert job["state"] == "succeeded", job["error"]
    return job


def test_the_size_is_the_files_and_the_score_is_the_served_models(bench, original, compressed):
    result, rows = compressed["result"], shops().filter(split="validation")
    first, *_, last = result["stages"]
    assert result["bytes"] == last["bytes"] == len(file_of(bench, compressed))
    assert result["ratio"] == pytest.approx(4 * bench.model(original)["parameters"] / last["bytes"])
    assert result["ratio"] > 10
    for job, stage in ((original, first), (compressed, last)):
        said = [each["label"] for each in ok(bench.predict_file(job, rows))["predictions"]]
        assert (np.array(said) != rows["label"].to_numpy()).mean() == pytest.approx(
            stage["val_error"]
        )
    assert result["goal_met"]
    assert first["val_error"] < result["limit"] >= last["val_error"]
    assert bench.model(compressed)["compressed"]["bound"] == result["bound"]
    assert result["bound"]["bound"] > last["val_error"]


def test_the_bound_is_verified_from_the_bundle_and_a_better_one_is_not(bench, compressed, tmp_path):
    path = f"/models/{compressed['model_id']}"
    assert ok(bench.api.post(f"{path}/verify"))["verified"]
    (zipped_up := tmp_path / "model.zip").write_bytes(bench.api.get(f"{path}/download").content)
    shops().select(*ROW, "split", "label").write_csv(upload := tmp_path / "shops.csv")
    bundle = read_bundle(zipped_up)
    stated = bound_in(bundle, "it")
    shorter = stated.evidence.model_copy(update={"file_bits": 80})

    assert verify_from_upload(stated, bundle, upload).verified
    for change, check in (({"bound": 0.1}, "Arithmetic"), ({"evidence": shorter}, "Evidence")):
        last = verify_from_upload(stated.model_copy(update=change), bundle, upload).checks[-1]
        assert (last.name, last.passed) == (check, False)


def test_every_stage_has_a_curve_and_hans_stages_shrink_the_file(bench, compressed):
    labels = [run["label"].split()[0] for run in compressed["runs"]]
    assert len({run["label"] for run in compressed["runs"]}) == len(labels)
    assert list(dict.fromkeys(labels)) == ["Learn", "Prune", "Share", "Entropy"]
    assert all(bench.get(f"/runs/{run['id']}/curve")["val_loss"] for run in compressed["runs"])
    stages = compressed["result"]["stages"]
    assert [each["label"] for each in stages[:3]] == ["Original", "Pruned", "32 shared values"]
    assert stages[0]["bytes"] > stages[1]["bytes"] > stages[2]["bytes"] > stages[-1]["bytes"]
    assert stages[-1] in compressed["result"]["frontier"]


def test_a_size_is_kept_and_nearly_used_up(bench, original):
    result = compress(bench, original["model_id"], max_bytes=600)["result"]
    assert 480 < result["bytes"] <= 600
    assert result["limit"] is None


def test_a_size_that_no_file_has_fails_before_any_training(bench, original):
    job = compress(bench, original["model_id"], max_bytes=20)
    assert (job["state"], job["runs"]) == ("failed", [])
    assert "No file fits in 20 bytes" in job["error"]


def test_a_regression_with_bins_and_an_input_scale_keeps_its_allowed_loss(bench):
    network = WIDE | {"input_scale": True, "activation": "silu"}
    source = bench.train(bench.shops("sales"), network=network, inputs={"bins": 4})
    job = compress(bench, source["model_id"], allowed_loss=0.1)
    rows = shops().filter(split="validation")
    misses = numbers(bench.predict_file(job, rows))[:, 0] - rows["sales"].to_numpy()
    rmse = np.sqrt(np.square(misses).mean())
    assert rmse == pytest.approx(job["result"]["stages"][-1]["val_loss"], 1e-4)
    assert (
        rmse <= job["result"]["limit"] == pytest.approx(1.1 * source["result"]["best"]["val_loss"])
    )


def test_the_best_member_is_made_small_though_a_poor_one_weighs_more(bench, original):
    poor = bench.train(original["dataset_id"], network={"hidden": [1]})
    job = compress(bench, ok(bench.combine(poor, original, weights=[3, 2]))["id"], effort=0.05)
    assert bench.model(job)["parameters"] == bench.model(original)["parameters"]


def test_members_that_trained_on_the_scoring_rows_do_not_teach(bench):
    dataset_id = bench.shops("label")
    folds = [
        bench.train(dataset_id, seed=seed, rows={"folds": 3, "fold": fold})
        for fold, seed in ((1, 0), (1, 1), (2, 0))
    ]
    job = compress(bench, ok(bench.combine(*folds, weights=[2, 2, 1]))["id"])
    assert job["runs"][0]["label"] == "Learn from 2 networks"
    assert "1 of the ensemble's 3 networks" in job["result"]["notes"][0]
    assert bench.model(job)["member_count"] == 1


@pytest.mark.parametrize(
    "network", [{"type": "lenet5", "filters": [3, 4], "units": 8}, {"type": "resnet", "width": 2}]
)
def test_a_network_of_images_is_compressed_and_served(bench, network):
    images = pictures(side=8)
    dataset_id = bench.upload(zipped(images), "pictures.zip")
    source = bench.train(dataset_id, network=network, training=QUICK | {"batch_size": 8})
    job = compress(bench, source["model_id"], allowed_loss=0.1, effort=0.05)
    assert job["result"]["ratio"] > 3
    validation = {name: file for name, file in images.items() if name.startswith("validation")}
    said = ok(bench.predict_file(job, zipped(validation), "new.zip"))["predictions"]
    wrong = [each["label"] not in each["file"] for each in said]
    assert np.mean(wrong) == pytest.approx(job["result"]["stages"][-1]["val_error"])


def test_the_test_rows_are_never_opened_and_a_repeat_gives_the_same_file(bench):
    source = bench.train(dataset_id := bench.shops("label", seed=11))
    first = compress(bench, source["model_id"], max_bytes=500)
    with bench.services.engine.begin() as tx:
        folder = bench.services.artifacts.local_folder(datasets.folder_of(tx, dataset_id))
    pl.DataFrame().write_parquet(folder / files.TEST_FILE)
    again = compress(bench, source["model_id"], max_bytes=500)
    assert file_of(bench, first) == file_of(bench, again)


def test_what_cannot_be_compressed_is_refused_with_the_cause(bench, original, compressed):
    assert "compressed already" in problem_of(submit(bench, compressed["model_id"]), 422)["detail"]
    assert "no model" in problem_of(submit(bench, "missing"), 404)["detail"]
    both = submit(bench, original["model_id"], allowed_loss=0.1, max_bytes=900)
    assert "Give one of them" in problem_of(both, 422)["detail"]
    assert "one stage" in problem_of(bench.combine(compressed), 422)["detail"]


def test_by_default_a_network_that_ignores_its_inputs_will_not_do_for_a_rare_class():
    def scores(chance):
        return Scores.of(Predicted(np.arange(1000), np.stack([1 - chance, chance]), y), 1)

    y = (np.arange(1000) < 30).astype(np.int64)
    informed, blind = (
        scores(np.where(np.arange(1000) < 80, 0.4, 0.001)),
        scores(np.full(1000, 0.03)),
    )
    assert informed.error == blind.error
    assert not Allowance.beside(informed, None).admits(blind)


def test_by_default_few_rows_admit_a_close_copy_but_no_network_that_merely_ties():
    def scores(values):
        return Scores.of(Predicted(np.arange(60), values[None], np.zeros((60, 1))), 1)

    misses = np.random.default_rng(0).normal(size=60)
    allowance = Allowance.beside(scores(misses), None)
    assert allowance.admits(scores(1.005 * misses))
    assert not allowance.admits(scores(misses[::-1]))
    assert Allowance.beside(scores(misses), 0.01).admits(scores(misses[::-1]))
