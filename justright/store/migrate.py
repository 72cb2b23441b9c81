"""Bring a database up to the tables of this release."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, func, select

from justright.errors import Conflict, JustrightError

_ADVISORY_LOCK = int.from_bytes(b"justrigh")


def upgrade(engine: Engine) -> None:
    """Apply every missing migration, all or none. Several processes may call this at once."""
    with engine.connect() as connection:
        # It is closed, not pooled, afterwards, so that its pragmas reach no other query.
        connection.detach()
        _wait_for_turn(connection)
        config = alembic_config(connection)
        _refuse_newer_store(connection, config)
        command.upgrade(config, "head")
        connection.commit()


def require_current(engine: Engine) -> None:
    with engine.connect() as connection:
        current = MigrationContext.configure(connection).get_current_revision()
        head = ScriptDirectory.from_config(alembic_config(connection)).get_current_head()
    if current != head:
        raise JustrightError("The database's tables are not this release's. Run: justright migrate")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "justright.migrations:")
    return config


def _wait_for_turn(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    else:
        # SQLite alters a table by copying and dropping it, and the drop must not cascade.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def _refuse_newer_store(connection: Connection, config: Config) -> None:
    current = MigrationContext.configure(connection).get_current_revision()
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if current is not None and current not in known:
        raise Conflict(
            f"The database is at revision {current}, which a newer release of justright wrote. "
            "Upgrade justright to open it."
        )
