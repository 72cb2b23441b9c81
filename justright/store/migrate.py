"""Bring a database up to the tables of this release."""

from functools import cache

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
        if _revision(connection) != _known_revisions()[0]:
            command.upgrade(alembic_config(connection), "head")
        connection.commit()


def require_current(engine: Engine) -> None:
    with engine.connect() as connection:
        if _revision(connection) != _known_revisions()[0]:
            raise JustrightError(
                "The database's tables are not this release's. Run: justright migrate"
            )


def alembic_config(connection: Connection | None = None) -> Config:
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


@cache
def _known_revisions() -> list[str]:
    """The newest first."""
    scripts = ScriptDirectory.from_config(alembic_config())
    return [script.revision for script in scripts.walk_revisions()]


def _revision(connection: Connection) -> str | None:
    """The database's revision. One that this release does not know is refused."""
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision not in (None, *_known_revisions()):
        raise Conflict(
            f"The database is at revision {revision}, which a newer release of justright wrote. "
            "Upgrade justright to open it."
        )
    return revision
