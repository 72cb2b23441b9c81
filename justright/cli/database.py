"""The database as the commands need it: reachable and up to date, or a one-line reason why not."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Engine, exists, select
from sqlalchemy.exc import DBAPIError

from justright.errors import InvalidInput, JustrightError
from justright.settings import Settings
from justright.store.database import connect
from justright.store.migrate import alembic_config, upgrade
from justright.store.tables import worker
from justright.store.workers import is_alive


@contextmanager
def open_database(settings: Settings, *, migrate: bool) -> Iterator[Engine]:
    """The embedded database is always migrated. One that others share, only when asked."""
    engine = connect(settings)
    if "@" in f"{engine.url.host}{engine.url.database}" and engine.dialect.name != "sqlite":
        # The rest of the password was read as the host, which an error would then print.
        raise InvalidInput("JUSTRIGHT_DATABASE_URL has an @ in its password. Write it as %40.")
    try:
        if migrate or settings.database_url is None:
            upgrade(engine)
        else:
            _require_current(engine)
        yield engine
    except DBAPIError as error:
        # The query is left out because it can hold a password too.
        where = engine.url.set(drivername=engine.dialect.name, query={})
        reason = str(error.orig).strip().partition("\n")[0].rpartition("failed: ")[2].rstrip(".")
        setting = "JUSTRIGHT_DATABASE_URL" if settings.database_url else "JUSTRIGHT_HOME"
        raise JustrightError(
            f"Cannot use the database at {where.render_as_string(hide_password=True)}: "
            f"{reason}. Check {setting}."
        ) from error
    finally:
        engine.dispose()


def has_live_worker_here(engine: Engine) -> bool:
    here = worker.c.host == socket.gethostname()
    with engine.connect() as connection:
        return bool(connection.scalar(select(exists().where(here, is_alive))))


def _require_current(engine: Engine) -> None:
    with engine.connect() as connection:
        current = MigrationContext.configure(connection).get_current_revision()
        head = ScriptDirectory.from_config(alembic_config(connection)).get_current_head()
    if current != head:
        raise JustrightError("The database's tables are not this release's. Run: justright migrate")
