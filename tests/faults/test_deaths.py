"""Real processes die, freeze or restart under a job, which ends as an unbroken one does."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from justright.client import Client
from justright.views import PointEvent
from tests.browser.reading import expect_page_to_match_the_api, wait_for_epoch_past
from tests.support.cluster import signal_trainer
from tests.support.waiting import wait_until

NOTE_POINTS = """
    window.epochs = [];
    window.EventSource = class extends EventSource {
        constructor(url) {
            super(url);
            this.addEventListener("point", ({ data }) => epochs.push(JSON.parse(data).epoch));
        }
    };
"""


def every_epoch(job):
    return list(range(1, job["runs"][0]["epoch"] + 1))


def test_a_stream_sees_each_point_once_through_a_killed_worker_and_server(cluster, patient):
    server = cluster.server

    def follow():
        events = Client(server.url, server.token).follow(patient.id, pause_s=0.2)
        return [event.epoch for event in events if isinstance(event, PointEvent)]

    with ThreadPoolExecutor() as pool:
        stream = pool.submit(follow)
        try:
            patient.wait_for_checkpoints()
            patient.wait_for_more_epochs()  # which the next attempt will train again
            signal_trainer(patient.holder())
            server.restart()
            patient.wait_for_a_resume()
        finally:
            server.http.post(f"/jobs/{patient.id}/cancel")
        assert stream.result() == every_epoch(server.wait_for_job(patient.id))
    patient.end()


def test_a_page_outlasts_a_kill_of_everything_and_a_damaged_checkpoint(cluster, patient, sign_in):
    page = sign_in(cluster.server, refusals=True)
    page.add_init_script(NOTE_POINTS)
    page.goto(f"/jobs/{patient.id}")
    wait_for_epoch_past(page, 0)
    patient.wait_for_checkpoints(2)

    with cluster.after_a_power_cut():
        older, newest = cluster.checkpoints(patient.id)
        newest.write_bytes(older.read_bytes())

    patient.wait_for_a_resume()
    assert "skips a damaged checkpoint" in cluster.output()
    cluster.server.http.post(f"/jobs/{patient.id}/cancel")
    job = expect_page_to_match_the_api(page, cluster.server, patient.id)
    seen = page.evaluate("epochs")
    assert seen == every_epoch(job)[seen[0] - 1 :]
    patient.end()


def test_a_worker_frozen_past_its_lease_changes_nothing_once_thawed(cluster, patient):
    patient.wait_for_checkpoints()
    with cluster.frozen(victim := patient.holder()):
        said = len(victim.output)
        patient.wait_for_a_resume()
    victim.wait_until(lambda: "went to another worker" in victim.output[said:], "it to notice")
    patient.end()


def test_sigterm_hands_the_job_back_with_a_checkpoint_of_its_last_epoch(cluster, patient):
    patient.wait_for_more_epochs()
    victim, reached = patient.holder(), patient.run["epoch"]
    signal_trainer(victim, signal.SIGTERM)
    patient.wait_for_a_resume()
    assert patient.run["resumed_from_epoch"] >= reached
    patient.end()


def test_a_message_delivered_again_starts_nothing(cluster):
    server = cluster.server
    job_id = server.submit(server.sample(), training={"max_epochs": 20})
    cluster.deliver_again(job_id)
    job = server.wait_for_job(job_id)
    cluster.deliver_again(job_id)
    server.wait_for_job(server.submit(server.sample(), training={"max_epochs": 1}))

    assert (job["state"], server.job(job_id)["finished_at"]) == ("succeeded", job["finished_at"])
    # On a crowded machine, the short lease may run out and bring a rightful second attempt.
    lines = [line for line in cluster.output().splitlines() if job_id in line]
    taken_back = sum("Taking the task back" in line for line in lines)
    assert sum(row.attempt for row in cluster.tasks(job_id)) == 2 + taken_back
    assert [model["job_id"] for model in server.http.get("/models").json()].count(job_id) == 1


@pytest.mark.parametrize("cluster", ["services"], indirect=True)
def test_jobs_outlast_a_crash_of_postgres_and_a_redis_that_freezes_and_forgets(cluster, patient):
    server = cluster.server
    patient.wait_for_more_epochs()
    cluster.redis.process.send_signal(signal.SIGSTOP)
    waiting = server.submit(server.sample(), training={"max_epochs": 1})
    server.wait_until(lambda: "Could not wake" in server.output, "the send to give up")
    cluster.redis.kill()

    cluster.postgres.crash()
    assert server.http.get(f"/jobs/{patient.id}").status_code == 503
    wait_until(lambda: "cannot save progress" in cluster.output(), "the worker to notice")
    cluster.postgres.start()
    cluster.redis.start()

    patient.end()
    assert server.wait_for_job(waiting)["state"] == "succeeded"
