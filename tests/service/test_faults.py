"""What the server, the broker and the database's locks do when something stops."""

import os
import sqlite3
from contextlib import closing

import httpx
import pytest
from sqlalchemy.exc import DBAPIError

from justright.dispatch import Dispatcher
from justright.store import sweeping, tasks
from justright.store.artifacts import Artifacts
from tests.service.helpers import parse_events, sqlite_only
from tests.support.service import Server


def test_server_ends_its_streams_on_sigterm_and_logs_no_secret(embedded_env):
    with Server({**embedded_env, "JUSTRIGHT_LOG_LEVEL": "info"}) as server:
        link = server.new_sign_in_link()
        httpx.get(link, trust_env=False)
        job_id = server.submit(server.sample())
        with server.http.stream("GET", f"/jobs/{job_id}/events") as response:
            events = parse_events(response.iter_lines())
            assert next(events).data["workers_alive"] == 0
            server.stop()
            # A stream that was cut off instead would raise here.
            assert list(events) == []

        (logged,) = [line for line in server.output.splitlines() if "GET /sign-in" in line]
        assert link.partition("=")[2] not in logged
        assert server.token not in server.output


@sqlite_only
def test_embedded_broker_forgets_only_delivered_messages(settings):
    dispatcher = Dispatcher(settings)
    dispatcher.wake(["delivered", "waiting"])
    with dispatcher.celery.connection_for_read() as connection:
        connection.default_channel.basic_get("justright", no_ack=True)

    dispatcher.prune()

    with closing(sqlite3.connect(settings.home / "broker.db")) as broker:
        ((payload,),) = broker.execute("SELECT payload FROM kombu_message")
    assert "waiting" in payload


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
def test_worker_frozen_inside_a_transaction_does_not_keep_its_job_locked(queue, db):
    job_id = queue.submit()
    lease = queue.claim(job_id)
    queue.expire_leases()
    with db.connect() as frozen:
        tasks.renew(frozen, lease)
        sweeping.requeue_expired(db, max_attempts=3)
        with pytest.raises(DBAPIError) as thawed:
            frozen.commit()
    assert thawed.value.connection_invalidated
    assert queue.job(job_id).state == "queued"


@sqlite_only
def test_local_file_and_its_new_folders_reach_the_disk_before_a_write_returns(
    settings, monkeypatch
):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.fstat(descriptor).st_ino))
    Artifacts(settings).write("jobs/a/weights", b"whole")
    paths = ["jobs/a/weights", "jobs/a", "jobs", ""]
    assert flushed == [(settings.home / "artifacts" / path).stat().st_ino for path in paths]
