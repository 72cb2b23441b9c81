import signal

import httpx
import psutil
import psycopg
from sqlalchemy import text

from tests.service.helpers import at_once, problem_of
from tests.support.backends import running_postgres
from tests.support.service import Server, Service


def status_of(server, path):
    return httpx.get(f"{server.url}{path}", timeout=30, trust_env=False)


def test_ready_only_while_the_database_is_this_releases(stranger, db):
    assert stranger.get("/healthz").json() == {"status": "ok"}
    with db.begin() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    assert "newer release" in problem_of(stranger.get("/healthz"), 503)["detail"]
    assert stranger.get("/livez").status_code == 200


def test_up_starts_and_takes_jobs_without_its_broker_but_is_not_ready(services_env, redis_server):
    redis_server.kill()
    with Service(services_env) as service:
        assert "broker" in problem_of(status_of(service, "/healthz"), 503)["detail"]
        assert service.job(service.submit(service.sample()))["state"] == "queued"

        redis_server.start()
        service.wait_until(lambda: status_of(service, "/healthz").is_success, "readiness")


def test_frozen_services_are_named_to_many_callers_at_once(embedded_env, redis_server):
    with running_postgres() as postgres, postgres.database() as url:
        env = {"JUSTRIGHT_DATABASE_URL": url, "JUSTRIGHT_BROKER_URL": redis_server.url}
        with Server(embedded_env | env) as server:
            server.wait_until(lambda: status_of(server, "/healthz").is_success, "readiness")
            with psycopg.connect(url) as connection:
                postmaster = psutil.Process(connection.info.backend_pid).parent()
            frozen = [postmaster, redis_server.process]
            try:
                for process in frozen:
                    process.send_signal(signal.SIGSTOP)
                # More than the threads that requests share.
                answers = at_once(*[lambda: server.http.get(f"{server.url}/healthz")] * 50)
                assert status_of(server, "/livez").status_code == 200
            finally:
                for process in frozen:
                    process.send_signal(signal.SIGCONT)

            (detail,) = {problem_of(answer, 503)["detail"] for answer in answers}
            assert "The database does not answer. The broker does not answer" in detail
            server.wait_until(lambda: status_of(server, "/healthz").is_success, "readiness")
