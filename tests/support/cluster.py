"""A server and several workers, with the means to break each of them."""

import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from sqlalchemy import Row, select, update

from justright.dispatch import Dispatcher
from justright.store import workers
from justright.store.database import connect
from justright.store.tables import task, worker
from tests.support.backends import Postgres, Redis, running_postgres
from tests.support.service import Server, Worker, settings_from
from tests.support.waiting import wait_until

SHORT_LEASE = {"JUSTRIGHT_LEASE_SECONDS": "2"}


class Cluster:
    """It has its own Postgres and Redis, or else the embedded set-up."""

    postgres: Postgres
    redis: Redis

    def __init__(self, home: Path, setup: str, worker_count: int, env: Mapping[str, str]) -> None:
        self.home, self.setup = home, setup
        self.env = {"JUSTRIGHT_HOME": str(home), **env}
        self._worker_count = worker_count

    def __enter__(self) -> "Cluster":
        with ExitStack() as stack:
            if self.setup == "services":
                self.postgres = stack.enter_context(running_postgres())
                self.redis = stack.enter_context(Redis())
                self.env["JUSTRIGHT_DATABASE_URL"] = stack.enter_context(self.postgres.database())
                self.env["JUSTRIGHT_BROKER_URL"] = self.redis.url
            self.workers = [
                stack.enter_context(Worker(self.env)) for _ in range(self._worker_count)
            ]
            self.server = stack.enter_context(Server(self.env))
            self.engine = connect(settings_from(self.env))
            stack.callback(self.engine.dispose)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def rows(self, query: Any) -> list[Row[Any]]:
        with self.engine.begin() as tx:
            return list(tx.execute(query))

    def tasks(self, job_id: str) -> list[Row[Any]]:
        return self.rows(select(task).where(task.c.job_id == job_id))

    def processes(self) -> list[psutil.Process]:
        """Those that train, once each of them has said that it is alive."""

        def all_alive() -> list[psutil.Process] | None:
            alive = {row.pid for row in self.rows(select(worker.c.pid).where(workers.is_alive))}
            children = [child for each in self.workers for child in each.children()]
            ready = [child for child in children if child.pid in alive]
            return ready if len(ready) == len(self.workers) else None

        return wait_until(all_alive, "every worker to be alive")

    def holder(self, job_id: str | None = None) -> Worker | None:
        """A worker that is running this job, or any job."""
        query = select(worker.c.pid).join(task, task.c.worker_id == worker.c.id)
        query = query.where(task.c.state == "running")
        rows = self.rows(query.where(task.c.job_id == job_id) if job_id else query)
        pids = {row.pid for row in rows}
        holders = (each for each in self.workers if pids & {child.pid for child in each.children()})
        return next(holders, None)

    def checkpoints(self, job_id: str) -> list[Path]:
        """The files that the job's rows name, the oldest first."""
        named = [each for row in self.tasks(job_id) for each in row.checkpoints or []]
        return [self.home / "artifacts" / each["path"] for each in named]

    def output(self) -> str:
        return "".join(each.output for each in self.workers)

    def deliver_again(self, job_id: str) -> None:
        Dispatcher(settings_from(self.env)).wake([row.id for row in self.tasks(job_id)] * 2)

    @contextmanager
    def after_a_power_cut(self) -> Iterator[None]:
        """Kill everything. In the block only the database and the broker are back."""
        for each in (*self.workers, self.server):
            each.kill()
        if self.setup == "services":
            self.redis.kill()
            self.postgres.crash()
            self.postgres.start()
            self.redis.start()
        yield
        for each in (*self.workers, self.server):
            each.start()

    @contextmanager
    def frozen(self, victim: Worker) -> Iterator[None]:
        """Pause a worker with its supervisor, as when their virtual machine is paused."""
        processes = [psutil.Process(victim.process.pid), *victim.children()]
        with self.engine.begin() as tx:
            # SQLite has one write lock, and nobody could take over from a worker that held it.
            tx.execute(update(worker).where(worker.c.id == "").values(pid=0))
            for process in processes:
                process.send_signal(signal.SIGSTOP)
            stopped = {psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE}
            wait_until(lambda: {each.status() for each in processes} <= stopped, "them to stop")
        try:
            yield
        finally:
            for process in reversed(processes):
                process.send_signal(signal.SIGCONT)


def signal_trainer(victim: Worker, number: int = signal.SIGKILL) -> None:
    """Spare its supervisor, which starts another."""
    for child in victim.children():
        with suppress(psutil.NoSuchProcess):
            child.send_signal(number)


@contextmanager
def limited(processes: list[psutil.Process], resource: int, most: int) -> Iterator[None]:
    """Hold running processes to a limit of the kernel's, such as on the size of a file."""
    before = [process.rlimit(resource) for process in processes]
    for process, (_, hard) in zip(processes, before, strict=True):
        process.rlimit(resource, (most, hard))
    try:
        yield
    finally:
        for process, limits in zip(processes, before, strict=True):
            if process.is_running():
                process.rlimit(resource, limits)


def traces(server: Server, job: Mapping[str, Any]) -> tuple[list[dict[str, Any]], str | None]:
    """What a fault must not change: a job's curves but for their times, and its model's hash."""
    curves = [server.http.get(f"/runs/{run['id']}/curve").json() for run in job["runs"]]
    model = server.http.get(f"/models/{job['model_id']}").json() if job["model_id"] else {}
    return [curve | {"seconds": None} for curve in curves], model.get("onnx_sha256")
