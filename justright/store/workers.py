"""Which workers are alive, by their heartbeats, and which jobs each may take."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, insert, select, update

from justright.spec.base import Device
from justright.store.sql import now
from justright.store.tables import dataset, job, task, worker
from justright.views import WorkerStatus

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


def kind_of(device: str) -> Device:
    """Of a worker's device, such as cuda:1."""
    return "cpu" if device == "cpu" else "gpu"


def crews(tx: Connection) -> dict[Device, list[Row[Any]]]:
    """The live workers that may take a job, by the device that it asks for."""
    query = select(worker.c.id, worker.c.device, worker.c.memory_bytes).where(is_alive)
    alive: list[Row[Any]] = list(tx.execute(query))
    on_cpu = [each for each in alive if each.device == "cpu"]
    on_gpu = [each for each in alive if each.device != "cpu"]
    return {"auto": alive, "cpu": on_cpu or on_gpu, "gpu": on_gpu}


def suits(worker_id: str) -> ColumnElement[bool]:
    """The jobs that it may take. A GPU's worker lends its cores only if no CPU worker is alive."""
    has_gpu = exists().where(worker.c.id == worker_id, worker.c.device != "cpu")
    cpu_is_served = exists().where(worker.c.device == "cpu", is_alive)
    return (
        (job.c.device == "auto")
        | ((job.c.device == "gpu") & has_gpu)
        | ((job.c.device == "cpu") & ~(has_gpu & cpu_is_served))
    )


def largest_memory(tx: Connection, device: Device = "auto") -> int | None:
    """The most bytes that a live worker has for such a job, or None if there is none."""
    return max((each.memory_bytes for each in crews(tx)[device]), default=None)


def list_all(tx: Connection) -> list[WorkerStatus]:
    """The live ones first. One that went silent is listed for a day."""
    held = (task.c.worker_id == worker.c.id) & (task.c.state == "running")
    work = (task.c.job_id, job.c.kind.label("job_kind"), dataset.c.name.label("dataset_name"))
    query = (
        select(worker, *work, is_alive.label("alive"), now().label("now"))
        .select_from(worker.outerjoin(task, held).outerjoin(job).outerjoin(dataset))
        .where(worker.c.heartbeat_at > now(-_REMEMBERED_SECONDS))
        .order_by(is_alive.desc(), worker.c.host, worker.c.device, worker.c.pid)
    )
    # A worker that gave a task up while the database was away is named by two for a while.
    rows = {row.id: row for row in tx.execute(query.order_by(task.c.lease_expires_at))}
    return [
        WorkerStatus(
            **row._asdict(),
            state=("busy" if row.job_id else "idle") if row.alive else "silent",
            silent_seconds=max(0.0, (row.now - row.heartbeat_at).total_seconds()),
        )
        for row in rows.values()
    ]


def is_alive_on(tx: Connection, host: str) -> bool:
    return (
        tx.scalar(select(worker.c.id).where(worker.c.host == host, is_alive).limit(1)) is not None
    )
