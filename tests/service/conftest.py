import pytest
from fastapi.testclient import TestClient

from justright.app.main import create_app
from justright.store import tokens
from justright.store.database import connect
from justright.store.migrate import upgrade
from tests.service.helpers import Queue
from tests.support.service import settings_from


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, embedded_env):
    """An empty database of each kind. The broker is the embedded one, and no worker listens."""
    if request.param == "postgres":
        embedded_env["JUSTRIGHT_DATABASE_URL"] = request.getfixturevalue("postgres_url")
    return settings_from(embedded_env)


@pytest.fixture
def empty_db(settings):
    engine = connect(settings)
    yield engine
    engine.dispose()


@pytest.fixture
def db(empty_db):
    upgrade(empty_db)
    return empty_db


@pytest.fixture
def queue(db, settings):
    return Queue(db, settings)


@pytest.fixture
def app(db, settings):
    app = create_app(settings)
    yield app
    app.state.services.engine.dispose()


@pytest.fixture
def stranger(app):
    """A client in this process that shows no credential."""
    with TestClient(app, base_url="http://127.0.0.1:8000", follow_redirects=False) as client:
        yield client


@pytest.fixture
def api(app, db):
    headers = {"Authorization": f"Bearer {tokens.create_token(db, 'tests')}"}
    with TestClient(app, base_url="http://127.0.0.1:8000/api/v1", headers=headers) as client:
        yield client
