import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import update

from justright.app.main import create_app
from justright.store import sweeping, tables, tasks
from justright.store.sql import now
from tests.service.helpers import WORKER, problem_of, sqlite_only
from tests.support.service import Server
from tests.support.waiting import wait_until

METRICS = "http://127.0.0.1:8000/metrics"


def scrape(client, url=METRICS) -> dict[tuple[str, ...], float]:
    """Each value, by its name without the prefix and then its labels in alphabetical order."""
    families = text_string_to_metric_families(client.get(url).raise_for_status().text)
    return {
        (name.removeprefix("justright_"), *(labels[key] for key in sorted(labels))): value
        for family in families
        for name, labels, value, *_ in family.samples
    }


@sqlite_only
def test_requests_are_counted_by_template_whatever_strangers_send(api, stranger, queue):
    problem_of(stranger.get("/metrics"), 401)
    for number in range(3):
        api.get(f"/jobs/{queue.submit()}")
        api.get(f"/jobs/{number}")
        stranger.request(f"VERB{number}", f"/api/{number}")

    seen = scrape(api)

    route = "/api/v1/jobs/{job_id}"
    assert {key[1:]: seen[key] for key in seen if key[0] == "http_requests_total"} == {
        ("GET", "none", "401"): 1,
        ("GET", route, "200"): 3,
        ("GET", route, "404"): 3,
        ("other", "none", "401"): 3,
    }
    assert seen["http_request_duration_seconds_count", "GET", route] == 6


@sqlite_only
def test_a_crash_is_counted(api, monkeypatch):
    monkeypatch.setattr("justright.store.jobs.list_recent", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        api.get("/jobs")

    assert scrape(api)["http_requests_total", "GET", "/api/v1/jobs", "500"] == 1


def test_every_server_gives_the_installations_counts(api, queue, settings):
    retried, _, cancelled = queue.submit(), queue.submit([1, 1]), queue.submit()
    queue.cancel(cancelled)
    queue.do(tasks.hand_back, queue.claim(retried))
    queue.claim(retried)
    other = create_app(settings)

    for seen in (scrape(api), scrape(TestClient(other, headers=api.headers))):
        states = ("queued", "running", "cancelled", "failed")
        assert [seen["jobs", state] for state in states] == [1, 1, 1, 0]
        assert [seen["tasks", state] for state in ("queued", "running", "waiting")] == [2, 1, 2]
        assert (seen["workers", "cpu"], seen["workers", "cuda"]) == (1, 0)
        assert seen["task_retries",] == 1
    other.state.services.engine.dispose()


def test_queue_age_outlasts_a_resent_wake_up_and_starts_over_with_a_retry(api, queue):
    assert scrape(api)["queue_age_seconds",] == 0
    job_id = queue.submit()
    queue.do(lambda tx: tx.execute(update(tables.task).values(queued_at=now(-1000))))
    assert queue.do(sweeping.take_unanswered, 0, WORKER.id)
    assert 1000 <= scrape(api)["queue_age_seconds",] < 1500

    queue.do(tasks.hand_back, queue.claim(job_id))
    assert scrape(api)["queue_age_seconds",] < 500


def test_open_streams_are_counted_until_their_clients_leave(embedded_env):
    with Server(embedded_env) as server:

        def open_streams():
            return scrape(server.http, f"{server.url}/metrics")["open_streams",]

        path = f"/jobs/{server.submit(server.sample())}/events"
        with server.http.stream("GET", path), server.http.stream("GET", path):
            wait_until(lambda: open_streams() == 2, "both streams to count")
        wait_until(lambda: open_streams() == 0, "both streams to go")
