"""Throwaway Postgres and Redis servers on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import redis

from tests.support.waiting import unused_port, wait_until


def require_program(name: str, package: str, *folders: Path) -> str:
    """The program's path. The test is skipped without it."""
    search = os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")])
    path = shutil.which(name, path=search)
    if path is None:
        pytest.skip(f"{name} is not installed (Debian: apt-get install {package})")
    return path


class Postgres:
    def __init__(self, port: int, launch: Callable[[], subprocess.Popen]) -> None:
        self._server_url = f"postgresql://justright@127.0.0.1:{port}"
        self._launch = launch

    def start(self) -> None:
        self._process = self._launch()
        wait_until(self.answers, "Postgres to start")

    def crash(self) -> None:
        """Drop every client and tidy nothing up. The next start recovers from the log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def answers(self) -> bool:
        try:
            self._execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    @contextmanager
    def database(self) -> Iterator[str]:
        """The URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name}")
        yield f"{self._server_url}/{name}"
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement: str) -> None:
        with psycopg.connect(f"{self._server_url}/postgres", autocommit=True) as connection:
            connection.execute(statement)


@contextmanager
def running_postgres() -> Iterator[Postgres]:
    # Debian keeps the server's programs off PATH.
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = Path(require_program("initdb", "postgresql", *debian)).resolve()
    port = unused_port()
    with tempfile.TemporaryDirectory(prefix="justright-postgres-") as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # Postgres refuses to run as root.
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        create = [initdb, "-D", "data", "-U", "justright", "-A", "trust", "--no-sync"]
        subprocess.run([*create, "-E", "UTF8", "--no-locale"], check=True, **options)
        serve = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port)]
        no_socket_no_fsync = ["-k", "", "-F"]
        command = [*serve, *no_socket_no_fsync]
        postgres = Postgres(
            port, lambda: subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
        )
        try:
            postgres.start()
            yield postgres
        finally:
            postgres.crash()


class Redis:
    """A Redis server of one's own, which forgets everything when it is killed."""

    def __init__(self) -> None:
        self._program = require_program("redis-server", "redis-server")
        self._port = unused_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"

    def start(self) -> None:
        self.process = subprocess.Popen(
            [self._program, "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""],
            cwd=tempfile.gettempdir(),
            stdout=subprocess.DEVNULL,
        )
        wait_until(self._answers, "Redis to start")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False

    def __enter__(self) -> "Redis":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
