import pytest

from tests.models.conftest import run  # noqa: F401
from tests.models.helpers import Bench
from tests.service.conftest import api, app, db, empty_db, queue, settings  # noqa: F401


@pytest.fixture
def bench(request, tmp_path):
    """An empty installation: on SQLite, unless the test's parameter asks for Postgres."""
    env = {}
    if getattr(request, "param", None) == "postgres":
        env["JUSTRIGHT_DATABASE_URL"] = request.getfixturevalue("postgres_url")
    with Bench(tmp_path / "home", **env) as bench:
        yield bench
