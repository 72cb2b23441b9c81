import re
import signal
from itertools import accumulate

import httpx
import psutil
import pytest

from justright.cli.ports import is_healthy
from justright.cli.supervisor import Child, restart_delay
from tests.support.processes import Command, is_gone, run_justright
from tests.support.service import Service, Worker
from tests.support.waiting import PATIENCE_S, wait_until


def test_the_first_address_that_up_prints_signs_a_browser_in(embedded_service):
    link = embedded_service.sign_in_link
    assert link.startswith(f"{embedded_service.url}/sign-in?code=")

    with httpx.Client(trust_env=False) as browser:
        browser.get(link)
        assert browser.get(f"{embedded_service.url}/api/v1/jobs").status_code == 200


def test_up_listens_on_loopback_only(embedded_service):
    addresses = {
        connection.laddr.ip
        for child in embedded_service.children()
        for connection in child.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }

    assert addresses == {"127.0.0.1"}


def test_the_first_token_is_printed_once_and_works(embedded_env):
    def start(up: Command) -> str:
        up.wait_until(lambda: "justright token)" in up.output, "the greeting")
        return up.output

    with Command("up", "--port", 0, env=embedded_env) as up:
        greeting = start(up)
        token = re.search(r"JUSTRIGHT_TOKEN=(\w+)", greeting)[1]
        jobs = httpx.get(
            re.search(r"http://[\d.:]+", greeting)[0] + "/api/v1/jobs",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
        )

        assert jobs.status_code == 200
        assert not re.search(r"JUSTRIGHT_TOKEN=\w", start(up.restart()))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=repr)
def test_children_end_with_up_even_in_the_middle_of_a_job(embedded_env, how):
    with Service(embedded_env) as service:
        endless = {"training": {"max_epochs": 10**6}, "early_stopping": {"patience": 10**6}}
        service.wait_for_job(service.submit(service.sample(), **endless), "running")
        children = service.children()

        service.process.send_signal(how)

        assert service.process.wait(PATIENCE_S) == (-how if how == signal.SIGKILL else 0)
        assert len(children) >= 2
        wait_until(lambda: all(map(is_gone, children)), "the children to end")
        assert "Traceback" not in service.output


def test_children_that_die_are_replaced(embedded_env):
    with Service(embedded_env) as service:
        for child in service.children():
            child.kill()

        service.wait_until(lambda: "server ended with signal 9" in service.output, "the news")
        service.wait_until(lambda: is_healthy(service.port), "a new server")
        job_id = service.submit(service.sample(), training={"max_epochs": 1})

        assert service.wait_for_job(job_id)["state"] == "succeeded"


def test_restarts_slow_down_until_a_child_holds_steady():
    delays = list(accumulate([1.0] * 8, restart_delay, initial=0.0))[1:]

    assert delays == [0.5, 1, 2, 4, 8, 10, 10, 10]
    assert restart_delay(previous=10, lived=3600) == 0.5


def test_the_check_passes_only_while_a_worker_is_alive(embedded_env):
    def check() -> int:
        return run_justright("worker", "--check", env=embedded_env).returncode

    with Worker(embedded_env) as worker:
        worker.wait_until(lambda: check() == 0, "the check to pass")

        assert worker.stop() == 0
        wait_until(lambda: check() == 1, "the check to fail")


def test_a_child_that_stays_frozen_is_replaced(embedded_env, monkeypatch, caplog):
    monkeypatch.setattr("justright.cli.supervisor.LONGEST_FROZEN_S", 0.2)
    child = Child("worker", ["worker", "cpu", "1"], embedded_env)
    try:
        child._process.send_signal(signal.SIGSTOP)
        wait_until(lambda: child.keep_alive() or "signal 9. Restarting" in caplog.text, "its end")
    finally:
        child.reap(deadline=0)
