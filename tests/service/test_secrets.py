"""Passwords and tokens stay out of logs, answers, job errors and tracebacks."""

import socket
import subprocess
import sys

import pytest

from justright.pipeline.training import Machine
from justright.redaction import hide_secrets
from justright.settings import Settings
from justright.store.artifacts import Artifacts
from justright.worker.runner import Runner
from tests.service.helpers import DATASET, bearer, sqlite_only, toy_csv
from tests.support.processes import environment
from tests.support.service import Server
from tests.support.waiting import unused_port

CRASH = """
from justright.cli.errors import one_line_errors
from justright.settings import Settings
from urllib.parse import urlsplit

with one_line_errors():
    urlsplit(Settings().storage_url).port
"""


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Port could not be cast as 'hunter2'", "Port could not be cast as '***'"),
        ("refused hunter2/a b", "refused ***"),
        ("export JUSTRIGHT_TOKEN=$(justright token)", "export JUSTRIGHT_TOKEN=$(justright token)"),
    ],
)
def test_password_is_hidden_decoded_and_in_pieces(text, shown):
    assert hide_secrets(text, Settings(broker_url="redis://:hunter2/a%20b@127.0.0.1")) == shown


def test_traceback_of_a_command_keeps_its_cause_and_loses_the_password():
    env = environment({"JUSTRIGHT_STORAGE_URL": "ftp://me:hunter2/a@127.0.0.1"})
    done = subprocess.run([sys.executable, "-c", CRASH], env=env, capture_output=True, text=True)
    assert "ValueError: Port" in done.stderr and "hunter2" not in done.stderr


@sqlite_only
def test_job_that_breaks_on_the_store_does_not_quote_its_password(app, queue, settings):
    # A URL that fsspec takes for a folder, so that every error about a file quotes it.
    settings.storage_url = f"file://{settings.home}/s3://me:hunter2@127.0.0.1"
    settings.max_attempts = 1
    shared, job_id = app.state.services, queue.submit()
    machine = Machine("cpu", 1, 2**33)

    Runner(settings, queue.db, Artifacts(settings), shared.dispatcher, machine, "w").run(
        *queue.queued(job_id)
    )

    assert "me:***@127.0.0.1" in queue.job(job_id).error


@sqlite_only
def test_server_with_a_wrong_password_and_a_dead_store_tells_no_secret(
    embedded_env, queue, redis_server
):
    env = embedded_env | {
        "JUSTRIGHT_BROKER_URL": redis_server.url.replace("://", "://me:hunter2@"),
        "JUSTRIGHT_STORAGE_URL": f"http://me:hunter3@127.0.0.1:{unused_port()}/files",
        "JUSTRIGHT_LOG_LEVEL": "debug",
    }
    with Unready(env) as server:
        http, link = server.http, server.new_sign_in_link()
        made = http.post("/tokens", json={"name": "ada"}).json()["secret"]
        answers = [
            http.get(f"{server.url}/healthz"),
            http.post("/jobs", json={"dataset_id": DATASET.id}, headers=bearer(made)),
            http.post("/uploads", files={"file": ("toy.csv", toy_csv())}),
            http.get(f"{server.url}/datasets/{DATASET.id}"),
            http.get(link),
            http.post(f"/tokens/{server.token}/revoke"),
        ]
        server.wait_until(lambda: "/revoke" in server.output, "the last request's record")
        told = server.output + "".join(answer.text for answer in answers)

    assert [answer.status_code // 100 for answer in answers] == [5, 2, 5, 5, 3, 4]
    for secret in ("hunter", server.token, made, link.partition("=")[2], *http.cookies.values()):
        assert secret not in told


class Unready(Server):
    def wait_until_ready(self):
        self.wait_until(lambda: is_listening(self.port), "the server to listen")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
