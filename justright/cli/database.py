"""The database as the commands need it: reachable and up to date, or a one-line reason why not."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from justright.errors import InvalidInput, JustrightError
from justright.settings import Settings
from justright.store.database import connect
from justright.store.migrate import require_current, upgrade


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
            require_current(engine)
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
