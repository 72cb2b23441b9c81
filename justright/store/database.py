"""Open the database that the settings name."""

import sqlite3
from contextlib import suppress
from typing import Any

from pydantic_core import to_json
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from justright.errors import InvalidInput
from justright.settings import Settings

_MOST_CONNECTIONS = 15


def connect(settings: Settings) -> Engine:
    """An engine for SQLite or Postgres. No connection is made until it is used."""
    url = _database_url(settings)
    common: dict[str, Any] = {"json_serializer": _to_json, "hide_parameters": True}
    # Each opens when first needed and then stays: under load, reopening is most of the cost.
    common |= {"pool_size": _MOST_CONNECTIONS, "max_overflow": 0}
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": 30}, **common)
        event.listen(engine, "connect", _configure_sqlite)
        return engine
    # Prepared statements break behind PgBouncer's transaction pooling.
    options = {"connect_timeout": 5, "prepare_threshold": None}
    return create_engine(url, pool_pre_ping=True, connect_args=options, **common)


def _database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.folder() / "justright.db"))
    with suppress(ArgumentError, ValueError):
        url = make_url(settings.database_url)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() == "sqlite":
            return url
    raise InvalidInput(
        "JUSTRIGHT_DATABASE_URL must look like postgresql://user:password@host/name "
        "or sqlite:///path. Leave it unset to keep the database in the data folder."
    )


def _to_json(value: Any) -> str:
    """JSON columns take pydantic models as they are. NaN and infinity become null."""
    return to_json(value, inf_nan_mode="null").decode()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Switching to WAL ignores the busy timeout. Whoever holds the file is switching it too.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode = WAL")
    # With less, a power cut could undo a job that was accepted.
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
