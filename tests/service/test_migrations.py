import httpx
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, text
from typer.testing import CliRunner

from justright.cli.main import app as commands
from justright.cli.ports import is_healthy
from justright.errors import Conflict, InvalidInput
from justright.settings import Settings
from justright.store.database import connect
from justright.store.migrate import upgrade
from justright.store.tables import metadata
from tests.service.helpers import at_once
from tests.support.processes import Command
from tests.support.waiting import unused_port


def test_migrations_equal_the_tables(db):
    with db.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []
    # Alembic does not compare primary keys.
    for name, table in metadata.tables.items():
        keys = inspect(db).get_pk_constraint(name)["constrained_columns"]
        assert keys == [column.name for column in table.primary_key]


def test_upgrading_again_keeps_the_rows(db, queue):
    job_id = queue.submit()
    upgrade(db)
    assert queue.job(job_id).state == "queued"


def test_simultaneous_upgrades_take_turns(empty_db):
    at_once(*[lambda: upgrade(empty_db)] * 3)
    assert set(metadata.tables) < set(inspect(empty_db).get_table_names())


@pytest.mark.parametrize("url", ["mysql://me:hunter2@127.0.0.1/db", "hunter2"])
def test_unusable_database_url_is_explained_without_its_password(url):
    with pytest.raises(InvalidInput, match="postgresql://") as raised:
        connect(Settings(database_url=url))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    "command", ["up --port 0", "server --port 0", "worker", "worker --check", "migrate", "token"]
)
def test_every_command_refuses_a_newer_store(db, embedded_env, command, monkeypatch):
    with db.begin() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    # The commands run in this process, which keeps its own signals, log and environment.
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("justright.cli.service.start_logging", lambda _: None)
    env = embedded_env | {"JUSTRIGHT_LOG_LEVEL": None, "JUSTRIGHT_LOG_FORMAT": None}

    with pytest.raises(Conflict, match="revision 9999, which a newer release of justright wrote"):
        CliRunner().invoke(commands, command, env=env, catch_exceptions=False)


def test_a_server_and_a_worker_that_start_together_migrate_a_new_folder(embedded_env):
    port = unused_port()
    with (
        Command("server", "--port", port, env=embedded_env) as server,
        Command("worker", "--slots", 1, env=embedded_env) as worker,
    ):
        worker.wait_until(lambda: "Started worker" in worker.output, "the worker")
        server.wait_until(lambda: is_healthy(port), "the server")
        assert httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).status_code == 200
