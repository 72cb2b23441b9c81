import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, text

from justright.errors import Conflict, InvalidInput
from justright.settings import Settings
from justright.store.database import connect
from justright.store.migrate import upgrade
from justright.store.tables import metadata
from tests.service.helpers import at_once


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


def test_database_of_a_newer_release_is_refused(db):
    with db.begin() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer release"):
        upgrade(db)


@pytest.mark.parametrize("url", ["mysql://me:hunter2@127.0.0.1/db", "hunter2"])
def test_unusable_database_url_is_explained_without_its_password(url):
    with pytest.raises(InvalidInput, match="postgresql://") as raised:
        connect(Settings(database_url=url))
    assert "hunter2" not in str(raised.value)
