import numpy as np
import polars as pl
import pytest

from justright.data.building import build_dataset
from justright.spec.datasets import DatasetOptions
from tests.service.conftest import api, app, db, empty_db, queue, settings

__all__ = ["api", "app", "db", "empty_db", "queue", "settings"]


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """A dataset and its folder, from normal inputs and target_of(inputs, rng)."""

    def built(rows, inputs, target_of):
        rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("dataset")
        x = rng.standard_normal((rows, inputs))
        path = tmp_path_factory.mktemp("upload") / "made.csv"
        pl.DataFrame(x).with_columns(y=target_of(x, rng)).write_csv(path)
        return build_dataset(path, path.name, DatasetOptions(target="y"), folder), folder

    return built


@pytest.fixture(scope="session")
def noisy(build):
    """Two classes, which one of 30 columns decides."""
    return build(600, 30, lambda x, rng: np.where(3 * x[:, 0] > rng.logistic(size=600), "a", "b"))


@pytest.fixture(scope="session")
def curved(build):
    """A regression with little noise, of which a line explains nothing."""
    return build(800, 2, lambda x, rng: 50 * x[:, 0] * x[:, 1] + rng.normal(0, 10, 800))
