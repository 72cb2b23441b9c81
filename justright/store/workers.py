"""Which workers are alive, by their heartbeats."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select, update

from justright.store.sql import now
from justright.store.tables import worker

ALIVE_SECONDS = 5
_REMEMBERED_SECONDS = 24 * 3600

is_alive = worker.c.heartbeat_at > now(-ALIVE_SECONDS)


@dataclass(frozen=True)
class Worker:
    id: str
    host: str
    pid: int
    device: str
    threads: int
    memory_bytes: int


def beat(tx: Connection, me: Worker) -> datetime:
    """Say that this worker is alive, and return the database's time."""
    touch = update(worker).where(worker.c.id == me.id).values(heartbeat_at=now())
    time: datetime | None = tx.scalar(touch.returning(worker.c.heartbeat_at))
    if time is None:
        tx.execute(delete(worker).where(worker.c.heartbeat_at < now(-_REMEMBERED_SECONDS)))
        register = insert(worker).values(asdict(me)).returning(worker.c.heartbeat_at)
        time = tx.execute(register).scalar_one()
    return time


def leave(tx: Connection, worker_id: str) -> None:
    tx.execute(delete(worker).where(worker.c.id == worker_id))


def count_alive(tx: Connection) -> int:
    return tx.execute(select(func.count()).select_from(worker).where(is_alive)).scalar_one()


def largest_memory(tx: Connection) -> int | None:
    """The most bytes that any live worker has, or None if none is alive."""
    largest: int | None = tx.scalar(select(func.max(worker.c.memory_bytes)).where(is_alive))
    return largest


def is_alive_on(tx: Connection, host: str) -> bool:
    return (
        tx.scalar(select(worker.c.id).where(worker.c.host == host, is_alive).limit(1)) is not None
    )
