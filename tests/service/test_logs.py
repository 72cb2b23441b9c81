import json
import logging
import subprocess
import sys

import pytest

from justright.logs import LineFormatter, log_fields
from justright.settings import Settings
from tests.support.processes import environment
from tests.support.service import Server, Worker

FORGED = 'a.csv\n{"level": "error"}\r2030-01-01 ERROR x\u2028\x85\x1b[2J\ud800'
ISSUED = f"jr_{'3f' * 20}"


def formatted(message: str, **settings) -> str:
    """The message as a record's text, as a field and in its traceback."""
    error = ValueError(message)
    record = logging.LogRecord("any", 30, "", 0, "%s", (message,), (ValueError, error, None))
    with log_fields(file=message):
        return LineFormatter(Settings(**settings), {}).format(record)


def records_in(output: str) -> list[dict]:
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def test_users_text_cannot_forge_a_record():
    (line,) = formatted(FORGED, log_format="json").splitlines()
    assert json.loads(line)["message"] == json.loads(line)["file"] == FORGED

    first, *rest = formatted(FORGED, log_format="text").splitlines()
    assert " WARNING a.csv\\n" in first
    assert all(line.startswith("  | ") for line in rest)
    assert all(line.isprintable() for line in [first, *rest])


@pytest.mark.parametrize("log_format", ["json", "text"])
@pytest.mark.parametrize(
    ("message", "secret"),
    [
        ("unknown {} here", ISSUED),
        ("'Authorization': 'Bearer {}' here", "anything"),
        ("GET /sign-in?code={}&here", "anything"),
        ("redis://:{}@queue/0 here", "p@ss/word"),
        ("host=db password={} here", "anything"),
        ("/bucket?X-Amz-Signature={}&here", "anything"),
        ("the token {} here", "chosen by hand"),
        ("the password {} here", "open/sesame"),
    ],
)
def test_secrets_are_hidden_and_the_rest_is_kept(log_format, message, secret):
    given = {"token": "chosen by hand", "database_url": "postgresql://me:open%2Fsesame@db/x"}
    text = formatted(message.format(secret), log_format=log_format, **given)

    assert secret not in text
    assert text.count(message.format("***")) == 3


def test_crashes_and_warnings_are_records_too():
    script = f"""
import threading, warnings
from justright.logs import Settings, start_logging
start_logging(Settings())
warnings.warn("careful")
thread = threading.Thread(target=int, args=["{ISSUED}"]); thread.start(); thread.join()
int("{ISSUED}")
"""
    command = [sys.executable, "-c", script]
    log = subprocess.run(command, env=environment({}), capture_output=True, text=True).stderr

    levels = [json.loads(line)["level"] for line in log.splitlines()]
    assert levels == ["warning", "critical", "critical"]
    assert ISSUED not in log


def test_a_job_is_followed_through_server_and_worker_by_its_id(embedded_env):
    with Worker(embedded_env) as worker, Server(embedded_env) as server:
        job_id = server.submit(server.sample(), training={"max_epochs": 1})
        worker.wait_until(lambda: '"succeeded"' in worker.output, "the job's end in the log")
        server.job(job_id)
        served, worked = (
            [record for record in records_in(each.output) if record.get("job_id") == job_id]
            for each in (server, worker)
        )

    assert [(record["message"], record.get("status")) for record in served] == [
        ("Queued a job of kind train", None),
        (f"GET /api/v1/jobs/{job_id}", 200),
    ]
    assert [(record["message"], record.get("job_state")) for record in worked] == [
        ("Began a pack task", None),
        ("Ended a pack task", "running"),
        ("Began a finish task", None),
        ("Ended a finish task", "succeeded"),
    ]
    assert len({(each["worker_id"], each["task_id"], each["attempt"]) for each in worked}) == 2
