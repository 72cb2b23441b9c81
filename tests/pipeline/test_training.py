"""From a dataset's folder to a job's result, with no database."""

import numpy as np
import polars as pl
import pytest
import safetensors.numpy

from justright.data.building import build_dataset
from justright.data.loading import load_training_data
from justright.errors import JobFailed
from justright.pipeline.finish import finish_job
from justright.pipeline.finishing import WEIGHTS_FILE, FinishedRun, JobRuns
from justright.pipeline.plan import plan_job
from justright.pipeline.training import Machine, train_on
from justright.spec.datasets import DatasetOptions
from justright.spec.jobs import TrainJob

MACHINE = Machine("cpu", threads=1, memory_bytes=10**10)


@pytest.fixture(scope="module")
def run_job(tmp_path_factory):
    """Trains on a price that only `size` and `town` decide."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("dataset")
    size, town = rng.normal(80, 20, 600), rng.choice(["north", "south"], 600)
    table = {"size": size, "town": town, "luck": rng.random(600), "day": rng.choice([*"abc"], 600)}
    price = 3 * size + 60 * (town == "north") + rng.normal(0, 5, 600)
    path = tmp_path_factory.mktemp("upload") / "houses.csv"
    pl.DataFrame(table | {"price": price}).write_csv(path)
    info = build_dataset(path, path.name, DatasetOptions(target="price"), folder)

    def run(**fields):
        job = TrainJob(dataset_id=info.id, **fields)
        [pack] = plan_job(job, info, MACHINE.memory_bytes)
        *_, done = train_on(pack, load_training_data(folder), MACHINE)
        runs = [FinishedRun("run", pack[0], done.outcome, done.files.get)]
        return lambda: finish_job(job, JobRuns(info, folder, runs)).result, done

    return run


def test_l1_on_a_linear_model_names_the_columns_that_survived(run_job):
    _, done = run_job(
        network={"type": "linear"},
        regularizers=[{"type": "l1", "strength": 0.05}],
    )
    columns = done.outcome.column_weights
    assert [name for name, weight in columns.items() if weight] == ["size", "town"]
    assert set(columns) == {"size", "town", "luck", "day"}


def test_the_histogram_counts_every_saved_weight(run_job):
    _, done = run_job(training={"max_epochs": 10}, regularizers=[{"type": "l1", "strength": 0.001}])
    saved = safetensors.numpy.load(done.files[WEIGHTS_FILE])
    weights = np.concatenate([value.ravel() for name, value in saved.items() if "weight" in name])
    histogram = done.outcome.weight_histogram
    assert histogram.zeros == (weights == 0).sum() > 0
    assert sum(histogram.counts) + histogram.zeros == len(weights)
    assert histogram.edges[-1] == pytest.approx(np.abs(weights).max())
    assert done.outcome.column_weights is None


def test_the_result_is_in_the_targets_units_and_says_why_training_stopped(run_job):
    finish, _ = run_job(training={"max_epochs": 1000})
    result = finish()
    assert 4 < result.best.val_loss < 8
    assert f"Kept epoch {result.best.epoch}, with validation RMSE" in result.summary
    assert "16 epochs without a new best" in result.summary


def test_a_job_whose_run_diverged_at_once_fails_with_the_way_out(run_job):
    finish, done = run_job(training={"learning_rate": 1e9})
    assert (done.outcome.stop_reason, done.files) == ("diverged", {})
    with pytest.raises(JobFailed, match="Lower the learning rate"):
        finish()


@pytest.mark.parametrize("network", ["linear", "mlp"])
@pytest.mark.parametrize(
    "training", [{}, {"optimizer": "sgd"}, {"optimizer": "sgd", "momentum": 0.9}]
)
def test_the_default_rate_fits_with_every_optimizer(run_job, network, training):
    finish, _ = run_job(network={"type": network}, training=training)
    assert finish().best.val_loss < 8  # the noise is 5, and the target's deviation 67
