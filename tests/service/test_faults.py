"""Real servers and workers that die, and messages that get lost."""

import signal
import sqlite3
from contextlib import closing

import httpx

from justright.dispatch import Dispatcher
from justright.spec.jobs import TrainJob
from justright.spec.runs import RunSpec
from justright.store import jobs
from justright.store.database import connect
from tests.service.helpers import ENDLESS, parse_events, sqlite_only
from tests.support.service import Server, Worker, settings_from

EPOCHS = 80
LONG = {"training": {"max_epochs": EPOCHS}, "early_stopping": {"patience": EPOCHS}}


def wait_for_a_point(server, job_id):
    server.wait_until(lambda: server.job(job_id)["runs"][0]["epoch"], "the first point")


def curve_of(server, job):
    return server.http.get(f"/runs/{job['runs'][0]['id']}/curve").json()


def test_job_survives_kill_9_of_its_worker_and_another_a_lost_wake_up(setup_env):
    env = {**setup_env, "JUSTRIGHT_LEASE_SECONDS": "3"}
    with Server(env) as server, Worker(env) as worker:
        dataset_id = server.sample()
        killed = server.submit(dataset_id, **LONG)
        wait_for_a_point(server, killed)
        worker.kill()
        assert server.job(killed)["state"] == "running"

        # The same job again, as a server leaves it that dies before it sends the message.
        engine = connect(settings_from(env))
        with engine.begin() as tx:
            lost = jobs.create(tx, TrainJob(dataset_id=dataset_id, **LONG), [[RunSpec(**LONG)]]).id
        engine.dispose()
        worker.start()

        retried, unbroken = server.wait_for_job(killed), server.wait_for_job(lost)
        assert retried["state"] == unbroken["state"] == "succeeded"
        assert curve_of(server, retried)["epoch"] == list(range(1, EPOCHS + 1))
        assert curve_of(server, retried)["val_loss"] == curve_of(server, unbroken)["val_loss"]


def test_job_outlasts_a_frozen_and_then_emptied_redis_and_a_stopped_worker(
    services_env, redis_server
):
    with Server(services_env) as server, Worker(services_env) as worker:
        dataset_id = server.sample()
        server.wait_for_job(server.submit(dataset_id, training={"max_epochs": 1}))
        redis_server.process.send_signal(signal.SIGSTOP)
        job_id = server.submit(dataset_id, **ENDLESS)
        server.wait_until(lambda: "Could not wake" in server.output, "the send to give up")
        redis_server.kill()
        redis_server.start()
        wait_for_a_point(server, job_id)

        assert worker.stop() == 0
        job = server.job(job_id)
        assert (job["state"], job["workers_alive"]) == ("queued", 0)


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
