import re

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from pydantic import SecretStr
from sqlalchemy import select, update

from justright.store import jobs, tokens
from justright.store.sql import now
from justright.store.tables import credential
from tests.service.helpers import bearer, problem_of, sqlite_only

JOBS = "/api/v1/jobs"
OPEN = {"/healthz": [200], "/livez": [200], "/sign-in": [200, 401], "/static/x/x": [404]}
NOT_TO_READ = {"/api/v1/tokens", "/tokens", "/jobs/new"}
HARMLESS_POSTS = {"/api/v1/models/x/predict", "/api/v1/models/x/verify", "/sign-out"}


def assert_has_security_headers(response):
    policy = response.headers["content-security-policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} < set(policy)
    assert response.headers["x-content-type-options"] == "nosniff"


def sign_in(client, db):
    return client.get("/sign-in", params={"code": tokens.create_sign_in_code(db)})


def every_route(app):
    """Each method and path, with "x" for any id."""
    routes = {
        (method, re.sub(r"{.*?}", "x", route.path))
        for route in iter_route_contexts(app.routes)
        for method in route.methods
    }
    assert {("POST", "/api/v1/datasets"), ("GET", "/"), ("GET", "/openapi.json")} < routes
    # Signing out comes last, or it would end the session that a walk uses.
    return sorted(routes, key=lambda route: (route[1] == "/sign-out", route))


@sqlite_only
@pytest.mark.parametrize("headers", [{}, bearer("wrong"), {"Cookie": "justright_session_8000=x"}])
def test_every_route_but_the_open_ones_needs_a_credential(app, stranger, headers):
    for method, path in every_route(app):
        response = stranger.request(method, path, headers=headers)
        assert_has_security_headers(response)
        if path in OPEN:
            assert response.status_code in OPEN[path], path
        elif path.startswith("/api/") or path in ("/openapi.json", "/metrics"):
            assert response.status_code == 401, path
            assert response.headers["content-type"] == "application/problem+json"
        else:
            assert (response.status_code, response.headers["location"]) == (303, "/sign-in"), path


@sqlite_only
@pytest.mark.parametrize("read_only", [True, False], ids=["read-only", "read-write"])
@pytest.mark.parametrize("in_browser", [True, False], ids=["session", "bearer"])
def test_every_route_keeps_to_what_the_token_allows(app, stranger, db, read_only, in_browser):
    token = tokens.create_token(db, "mine", read_only)
    if in_browser:
        stranger.post("/sign-in", data={"token": token})
    for method, path in every_route(app):
        if path in OPEN:
            continue
        response = stranger.request(method, path, headers={} if in_browser else bearer(token))
        reads = path not in NOT_TO_READ if method in ("GET", "HEAD") else path in HARMLESS_POSTS
        assert (response.status_code == 403) == (read_only and not reads), (method, path)
        assert response.status_code < 500 and response.status_code != 401, (method, path)
        assert (response.status_code == 303) == (path == "/sign-out"), path


@sqlite_only
def test_other_spellings_of_a_path_give_a_read_only_token_no_more(stranger, db):
    headers = bearer(tokens.create_token(db, "mine", read_only=True))
    for path in ("tokens/", "tokens%0A", "%74okens", "tokens?/predict", "/tokens"):
        assert stranger.get(f"/api/v1/{path}", headers=headers).status_code in (403, 404), path
    for path in ("models/x/test?/predict", "models/x%2Ftest/predict", "models/predict"):
        problem_of(stranger.post(f"/api/v1/{path}", headers=headers), 403)


@sqlite_only
def test_strangers_upload_is_refused_before_it_is_read(stranger):
    read = []

    def body():
        read.append(True)
        yield b"--x"

    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    problem_of(stranger.post("/api/v1/datasets", content=body(), headers=headers), 401)
    assert read == []


def test_link_is_exchanged_for_a_cookie_that_signing_out_ends(stranger, db):
    response = sign_in(stranger, db)
    assert (response.status_code, response.headers["location"]) == (303, "/")
    assert {"HttpOnly", "SameSite=lax"} <= set(response.headers["set-cookie"].split("; "))
    assert stranger.get(JOBS).status_code == 200

    cookie = response.headers["set-cookie"].partition(";")[0]
    stranger.post("/sign-out")
    problem_of(stranger.get(JOBS, headers={"Cookie": cookie}), 401)


@sqlite_only
def test_servers_on_two_ports_use_two_cookies(stranger, db):
    sign_in(stranger, db)
    code = tokens.create_sign_in_code(db)
    stranger.get("http://127.0.0.1:8001/sign-in", params={"code": code})
    stranger.post("http://127.0.0.1:8001/sign-out")
    assert stranger.get(JOBS).status_code == 200


def test_code_works_only_at_sign_in_and_only_until_it_expires(stranger, db):
    code = tokens.create_sign_in_code(db)
    problem_of(stranger.get(JOBS, headers=bearer(code)), 401)
    problem_of(stranger.get(JOBS, headers={"Cookie": f"justright_session_8000={code}"}), 401)
    with db.begin() as tx:
        tx.execute(update(credential).values(expires_at=now(-1)))

    response = stranger.get("/sign-in", params={"code": code})
    assert (response.status_code, "expired" in response.text) == (401, True)


def test_no_secret_is_stored_as_it_is(stranger, db):
    token, code = tokens.create_token(db, "mine"), tokens.create_sign_in_code(db)
    stranger.post("/sign-in", data={"token": token})
    with db.begin() as tx:
        rows = tx.execute(select(credential)).all()
    assert len(rows) == 3
    for secret in (token, code, stranger.cookies["justright_session_8000"]):
        assert secret not in str(rows)


def test_first_token_is_made_once(stranger, db, settings):
    token = tokens.ensure_first_token(db, settings)
    assert tokens.ensure_first_token(db, settings) is None
    assert stranger.get(JOBS, headers=bearer(token)).status_code == 200


def test_changed_token_setting_retires_the_old_token_and_its_sessions(stranger, db, settings):
    def start_with(token):
        given = settings.model_copy(update={"token": SecretStr(token)})
        assert tokens.ensure_first_token(db, given) is None

    other = tokens.create_token(db, "JUSTRIGHT_TOKEN")
    start_with("old")
    stranger.post("/sign-in", data={"token": "old"})
    start_with("old")
    assert stranger.get(JOBS).status_code == 200

    start_with("new")

    assert stranger.get(JOBS).status_code == 401
    answers = [stranger.get(JOBS, headers=bearer(token)) for token in ("old", "new", other)]
    assert [answer.status_code for answer in answers] == [401, 200, 200]


@sqlite_only
def test_cross_site_requests_are_refused(stranger, db, queue):
    sign_in(stranger, db)
    job_id = queue.submit()
    cancel = f"{JOBS}/{job_id}/cancel"
    for headers in (
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        problem_of(stranger.post(cancel, headers=headers), 403)
        problem_of(stranger.get(JOBS, headers=headers), 403)
        assert stranger.post("/sign-out", headers=headers).status_code == 403
    assert queue.job(job_id).state == "queued"
    assert stranger.post(cancel, headers={"Origin": "http://127.0.0.1:8000"}).status_code == 200


@sqlite_only
def test_link_from_another_site_opens_a_page(stranger):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert stranger.get("/sign-in", headers=headers).status_code == 200


@sqlite_only
def test_loopback_answers_only_to_its_own_names_and_the_allowed_ones(api, settings):
    def status(host):
        return api.get("/jobs", headers={"Host": host}).status_code

    assert [status(host) for host in ("localhost:8000", "[::1]:8000", "127.0.0.1")] == [200] * 3
    assert [status(host) for host in ("rebound.test:8000", "127.0.0.1.rebound.test")] == [400] * 2
    settings.allowed_hosts = ["team.test"]
    assert (status("team.test"), status("rebound.test")) == (200, 400)


@sqlite_only
def test_beyond_loopback_only_names_that_no_site_can_own_need_no_setting(app):
    with TestClient(app, base_url="http://192.0.2.1:8000") as in_process:
        answers = [
            in_process.get("/livez", headers={"Host": host}).status_code
            for host in ("192.0.2.1:8000", "192.0.2.7", "app:8000", "rebound.test", "rebound.")
        ]
    assert answers == [200, 200, 200, 400, 400]


@sqlite_only
def test_behind_a_tls_proxy_the_cookie_never_travels_in_the_clear(stranger, db, settings):
    settings.allowed_hosts = ["team.test"]
    proxied = {"Host": "team.test", "X-Forwarded-Proto": "https", "Origin": "https://team.test"}
    token = tokens.create_token(db, "mine")

    response = stranger.post("/sign-in", data={"token": token}, headers=proxied)

    cookie, *attributes = response.headers["set-cookie"].split("; ")
    assert cookie.startswith("__Host-") and {"Secure", "Path=/"} < set(attributes)
    assert "strict-transport-security" in response.headers
    assert stranger.get(JOBS, headers={**proxied, "Cookie": cookie}).status_code == 200
    assert "strict-transport-security" not in stranger.get("/sign-in").headers


@sqlite_only
def test_crash_shows_nothing_of_itself_and_has_the_security_headers(app, api, monkeypatch):
    def crash(*_):
        raise RuntimeError("postgresql://me:hunter2@db")

    monkeypatch.setattr(jobs, "list_recent", crash)
    with TestClient(app, headers=api.headers, raise_server_exceptions=False) as client:
        for path in (JOBS, "/"):
            response = client.get(path)
            assert response.status_code == 500 and "hunter2" not in response.text
            assert_has_security_headers(response)
