"""The database as the commands need it: reachable and up to date, or a one-line reason why not."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from justright.errors import JustrightError
from justright.settings import Settings
from justright.store.database import connect
from justright.store.migrate import upgrade


@contextmanager
def open_database(settings: Settings, *, migrate: bool) -> Iterator[Engine]:
    engine = connect(settings)
    try:
        if migrate or settings.database_url is None:
            upgrade(engine)
        yield engine
    except DBAPIError as error:
        raise JustrightError(f"Cannot use the database: {error.orig}") from error
    finally:
        engine.dispose()
