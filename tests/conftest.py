"""Fixtures for every test: real servers and a real browser, started when first needed."""

from contextlib import contextmanager

import hypothesis
import pytest

from tests.browser.chromium import running_chromium
from tests.support.backends import Redis, running_postgres

pytest_plugins = ["pytester", "tests.support.skips"]

hypothesis.settings.register_profile("repeatable", derandomize=True, deadline=None)
hypothesis.settings.load_profile("repeatable")

SETUPS = ["embedded", "services"]


@pytest.fixture(scope="session")
def postgres_server():
    with running_postgres() as postgres:
        yield postgres


@pytest.fixture
def postgres_url(postgres_server):
    """An empty database of this test's own."""
    with postgres_server.database() as url:
        yield url


@pytest.fixture
def redis_server():
    """A Redis of this test's own, to kill and start again."""
    with Redis() as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url


@pytest.fixture
def embedded_env(tmp_path):
    return {"JUSTRIGHT_HOME": str(tmp_path / "home")}


@pytest.fixture
def services_env(embedded_env, postgres_url, redis_url):
    return _with_services(embedded_env, postgres_url, redis_url)


@pytest.fixture(params=SETUPS)
def setup_env(request):
    """The JUSTRIGHT_* variables of a fresh installation, on each set-up."""
    return request.getfixturevalue(f"{request.param}_env")


@pytest.fixture(scope="session")
def embedded_service(tmp_path_factory):
    """`justright up` on SQLite with a warm worker, shared by the whole test run."""
    with _warm_service({"JUSTRIGHT_HOME": str(tmp_path_factory.mktemp("embedded"))}) as service:
        yield service


@pytest.fixture(scope="session")
def services_service(tmp_path_factory, postgres_server):
    """The same on Postgres and Redis."""
    env = {"JUSTRIGHT_HOME": str(tmp_path_factory.mktemp("services"))}
    with (
        postgres_server.database() as database_url,
        Redis() as redis,
        _warm_service(_with_services(env, database_url, redis.url)) as service,
    ):
        yield service


@pytest.fixture(scope="session", params=SETUPS)
def service(request):
    """The shared `justright up` of each set-up."""
    return request.getfixturevalue(f"{request.param}_service")


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run: while Playwright is open, no other test can start an event loop."""
    with running_chromium() as browser:
        yield browser


def _with_services(env: dict[str, str], database_url: str, broker_url: str) -> dict[str, str]:
    return {**env, "JUSTRIGHT_DATABASE_URL": database_url, "JUSTRIGHT_BROKER_URL": broker_url}


@contextmanager
def _warm_service(env: dict[str, str]):
    from tests.support.service import Service

    with Service(env) as service:
        service.warm_up()
        yield service
