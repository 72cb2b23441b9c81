import pytest

from tests.models.helpers import Bench


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    with Bench(tmp_path_factory.mktemp("models")) as bench:
        yield bench


@pytest.fixture(scope="session")
def classifier(bench):
    """A finished job on the table of shops, with dropout."""
    return bench.train(bench.shops("label"), regularizers=[{"type": "dropout", "input_rate": 0.1}])


@pytest.fixture(scope="session")
def regressor(bench):
    return bench.train(bench.shops("sales"))
