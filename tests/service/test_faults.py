"""What the server, the broker and the database's locks do when something stops."""

import os
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import httpx
import psycopg
import pytest
from sqlalchemy.exc import DBAPIError

from justright.dispatch import Dispatcher
from justright.spec.runs import RunSpec
from justright.store import sweeping, tasks
from justright.store.artifacts import Artifacts
from tests.service.helpers import parse_events, problem_of, sqlite_only, toy_csv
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


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
def test_worker_opens_no_pipeline_in_which_that_limit_would_not_hold(queue, monkeypatch):
    lease = queue.claim(queue.submit(packs=[2]))
    monkeypatch.delattr(psycopg.Cursor, "executemany")
    queue.do(tasks.add_runs, lease, [RunSpec(), RunSpec()])
    queue.record(lease, 1, 2)
    assert [run.epoch for run in queue.job(lease.job_id).runs] == [2] * 4


@sqlite_only
def test_local_file_and_its_new_folders_reach_the_disk_before_a_write_returns(
    settings, monkeypatch
):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.fstat(descriptor).st_ino))
    Artifacts(settings).write("jobs/a/weights", b"whole")
    paths = ["jobs/a/weights", "jobs/a", "jobs", ""]
    assert flushed == [(settings.home / "artifacts" / path).stat().st_ino for path in paths]


@sqlite_only
def test_reader_that_breaks_on_a_full_disk_is_answered_with_that_cause(api, monkeypatch):
    def misleading(*_):
        raise ValueError("parquet: File out of specification")

    monkeypatch.setattr("justright.data.building.build_dataset", misleading)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    answer = api.post("/datasets", files={"file": ("toy.csv", toy_csv())})
    assert "disk is full" in problem_of(answer, 507)["detail"]
