"""A running service, or its server or worker alone.

with Server(setup_env) as server, Worker(setup_env) as worker:
    job_id = server.submit(server.sample("noisy"))
    server.wait_for_job(job_id, "running")
    worker.restart()
"""

import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx

from justright.cli.ports import is_healthy
from justright.settings import Settings
from justright.store.database import connect
from justright.store.migrate import upgrade
from justright.store.tokens import create_sign_in_code
from justright.views import FINISHED
from tests.support.processes import Command
from tests.support.waiting import PATIENCE_S, unused_port


def settings_from(env: Mapping[str, str]) -> Settings:
    """The settings that a process with these variables would have."""
    defaults = {name: field.get_default() for name, field in Settings.model_fields.items()}
    given = {key.removeprefix("JUSTRIGHT_").lower(): value for key, value in env.items()}
    return Settings(**{name: given.get(name, default) for name, default in defaults.items()})


def migrate(env: Mapping[str, str]) -> None:
    engine = connect(settings_from(env))
    upgrade(engine)
    engine.dispose()


class _Serving(Command):
    """A command that answers HTTP, on the same port after every restart."""

    def __init__(self, command: str, env: Mapping[str, str], **options: Any) -> None:
        self.port = unused_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.token = env.get("JUSTRIGHT_TOKEN") or secrets.token_urlsafe(32)
        self.home = Path(env["JUSTRIGHT_HOME"])
        self.http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=PATIENCE_S,
            trust_env=False,
        )
        env = {**env, "JUSTRIGHT_TOKEN": self.token, "JUSTRIGHT_URL": self.url}
        super().__init__(command, "--port", self.port, env=env, **options)

    def wait_until_ready(self) -> None:
        self.wait_until(lambda: is_healthy(self.port), "the server to be healthy")

    def new_sign_in_link(self) -> str:
        """A link that no browser has used yet."""
        engine = connect(settings_from(self.env))
        code = create_sign_in_code(engine)
        engine.dispose()
        return f"{self.url}/sign-in?code={code}"

    def sample(self, name: str = "noisy") -> str:
        """The id of a sample dataset."""
        return self.http.post(f"/samples/{name}").raise_for_status().json()["id"]

    def submit(self, dataset_id: str, **spec: Any) -> str:
        """The id of a new job."""
        response = self.http.post("/jobs", json={"dataset_id": dataset_id, **spec})
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def job(self, job_id: str) -> dict[str, Any]:
        return self.http.get(f"/jobs/{job_id}").raise_for_status().json()

    def wait_for_job(self, job_id: str, *states: str) -> dict[str, Any]:
        """The job, once it is in one of the states; with none given, once it has finished."""

        def arrived() -> dict[str, Any] | None:
            job = self.job(job_id)
            if job["state"] in (states or FINISHED):
                return job
            assert job["state"] not in FINISHED, f"The job never became {states}: {job}"
            return None

        return self.wait_until(arrived, f"job {job_id}")

    def __exit__(self, *details: object) -> None:
        self.http.close()
        super().__exit__(*details)


class Server(_Serving):
    """`justright server`, on a migrated database."""

    def __init__(self, env: Mapping[str, str]) -> None:
        migrate(env)
        super().__init__("server", env)


class Worker(Command):
    """`justright worker` with one slot. `children()` is the process that trains."""

    def __init__(self, env: Mapping[str, str]) -> None:
        migrate(env)
        super().__init__("worker", "--slots", 1, env=env)

    def wait_until_ready(self) -> None:
        self.wait_until(self.children, "the worker's process")


class Service(_Serving):
    """`justright up`. `sign_in_link` is the link it printed."""

    def __init__(self, env: Mapping[str, str], **options: Any) -> None:
        super().__init__("up", env, **options)

    def wait_until_ready(self) -> None:
        link = self.wait_until(lambda: re.search(r"(http://\S+)\n", self.output), "the link")
        self.sign_in_link = link[1]

    def warm_up(self) -> None:
        """Wait until a worker is alive, and has shown it by training one epoch."""
        job_id = self.submit(self.sample(), training={"max_epochs": 1})
        self.wait_until(
            lambda: self.job(job_id)["state"] in FINISHED or "Restarting it" in self.output,
            "the first job",
        )
        job = self.job(job_id)
        assert job["state"] == "succeeded", f"{job}\n{self.output}"
