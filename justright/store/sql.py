"""The few things that SQLite and Postgres spell or store differently."""

import re
import secrets
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, DateTime, Dialect, Insert, Table, Text, TypeDecorator
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class CleanText(TypeDecorator[str]):
    """Text with NUL and lone surrogates replaced, because Postgres refuses them."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and re.sub("[\0\ud800-\udfff]", "\ufffd", value)


class UtcTime(TypeDecorator[datetime]):
    """A moment that is always read back in UTC. SQLite stores no time zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class _Clock(FunctionElement[datetime]):
    type = UtcTime()
    inherit_cache = True


@compiles(_Clock, "postgresql")
def _postgres_clock(clock: _Clock, compiler: SQLCompiler, **options: Any) -> str:
    seconds = compiler.process(clock.clauses, **options)
    return f"(statement_timestamp() + make_interval(secs => {seconds}))"


@compiles(_Clock, "sqlite")
def _sqlite_clock(clock: _Clock, compiler: SQLCompiler, **options: Any) -> str:
    seconds = compiler.process(clock.clauses, **options)
    return f"strftime('%Y-%m-%d %H:%M:%f', 'now', {seconds} || ' seconds')"


def now(plus_seconds: float = 0) -> FunctionElement[datetime]:
    """The database's clock: the only one that every host agrees on."""
    return _Clock(float(plus_seconds))


class _IdleLimit(FunctionElement[str]):
    type = Text()
    inherit_cache = True


@compiles(_IdleLimit, "postgresql")
def _postgres_idle_limit(*_: Any, **options: Any) -> str:
    return "set_config('idle_in_transaction_session_timeout', '5s', true)"


@compiles(_IdleLimit, "sqlite")
def _sqlite_idle_limit(*_: Any, **options: Any) -> str:
    return "NULL"


def limit_idling() -> FunctionElement[str]:
    """Selected beside a lock, it has Postgres end the transaction if its client falls silent.

    A frozen process or a host that lost power would otherwise hold the lock for hours.
    """
    return _IdleLimit()


def insert_if_new(tx: Connection, table: Table) -> Insert:
    """An INSERT that skips rows whose key is taken."""
    if tx.dialect.name == "postgresql":
        return postgresql.insert(table).on_conflict_do_nothing()
    return sqlite.insert(table).on_conflict_do_nothing()


def new_id() -> str:
    return secrets.token_hex(8)
