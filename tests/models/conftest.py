import httpx
import pytest
from typer.testing import CliRunner

from justright.cli.main import app
from justright.client import Client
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


@pytest.fixture
def run(bench, monkeypatch, tmp_path):
    def forward(request):
        sent = {"headers": dict(request.headers), "content": request.content}
        answer = bench.api.request(request.method, str(request.url), **sent)
        return httpx.Response(answer.status_code, headers=answer.headers, content=answer.content)

    def connect():
        token = bench.api.headers["authorization"].removeprefix("Bearer ")
        return Client("http://127.0.0.1:8000", token, httpx.MockTransport(forward))

    monkeypatch.setattr(Client, "from_environment", connect)
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, words, catch_exceptions=False)
