from pydantic import SecretStr
from sqlalchemy import update

from justright.app import guessing
from justright.cli.tokens import prepare_first_token
from justright.store import tokens
from justright.store.sql import now
from justright.store.tables import credential
from tests.service.helpers import DATASET, bearer, problem_of, sqlite_only
from tests.support.processes import run_justright
from tests.support.service import Server

JOBS = "/api/v1/jobs"


def make(api, name, **options):
    return api.post("/tokens", json={"name": name, **options}).raise_for_status().json()


def start_with(token, db, settings):
    return prepare_first_token(db, settings.model_copy(update={"token": SecretStr(token)}))


def test_token_is_made_listed_and_revoked_with_its_sessions(api, stranger):
    made = make(api, " ada ", read_only=True)
    secret = made.pop("secret")
    assert (made["name"], made["made_by"], made["used_at"]) == ("ada", "tests", None)
    assert stranger.get(JOBS, headers=bearer(secret)).status_code == 200
    listed = api.get("/tokens")
    assert secret not in listed.text
    assert [each["name"] for each in listed.json() if each["used_at"]] == ["ada", "tests"]
    stranger.post("/sign-in", data={"token": secret})
    problem_of(stranger.post("/api/v1/samples/noisy"), 403)

    revoked = api.post(f"/tokens/{made['id']}/revoke").json()

    problem_of(stranger.get(JOBS), 401)
    problem_of(stranger.get(JOBS, headers=bearer(secret)), 401)
    assert stranger.post("/sign-in", data={"token": secret}).status_code == 401
    assert api.post(f"/tokens/{made['id']}/revoke").json() == revoked
    assert api.get("/tokens").json()[-1] == revoked
    assert secret not in problem_of(api.post(f"/tokens/{secret}/revoke"), 404)["detail"]


@sqlite_only
def test_name_is_one_visible_line(api):
    for name in ("", "  ", "a\nb", "\x1b[2J", "\u202eada", "a" * 81):
        assert problem_of(api.post("/tokens", json={"name": name}), 422)["errors"][0]["field"]


def test_job_records_who_submitted_it(api, stranger, queue):
    stranger.post("/sign-in", data={"token": make(api, "ada")["secret"]})
    job = stranger.post(JOBS, json={"dataset_id": DATASET.id}).json()
    api.post("/jobs", json={"dataset_id": DATASET.id})

    assert {each["submitted_by"] for each in api.get("/jobs").json()} == {"ada", "tests"}
    for page in ("/", f"/jobs/{job['id']}"):
        assert "by <bdi>ada</bdi>" in stranger.get(page).text


def test_session_outlives_its_link_and_can_still_be_revoked(api, stranger, db):
    stranger.get("/sign-in", params={"code": tokens.create_sign_in_code(db)})
    tokens.create_sign_in_code(db)
    with db.begin() as tx:
        tx.execute(update(credential).where(credential.c.kind == "link").values(expires_at=now(-1)))
    make(api, "clears away what has expired")
    assert stranger.get(JOBS).status_code == 200

    (link,) = (each for each in api.get("/tokens").json() if each["kind"] == "link")
    api.post(f"/tokens/{link['id']}/revoke")

    assert stranger.get(JOBS).status_code == 401


def test_revoked_token_setting_stays_revoked(api, stranger, db, settings, capsys):
    leaked = "a-long-enough-secret"
    start_with(leaked, db, settings)
    assert capsys.readouterr().err == ""
    (setting,) = (each for each in api.get("/tokens").json() if each["kind"] == "setting")
    api.post(f"/tokens/{setting['id']}/revoke")

    for token in (leaked, "short", leaked):
        start_with(token, db, settings)
        assert stranger.get(JOBS, headers=bearer(leaked)).status_code == 401

    said = capsys.readouterr().err
    assert (said.count("was revoked"), said.count("short enough to guess")) == (2, 1)


@sqlite_only
def test_blank_token_setting_lets_nobody_in(stranger, db, settings):
    start_with(" ", db, settings)
    assert stranger.get(JOBS, headers={"Authorization": "Bearer"}).status_code == 401
    assert stranger.post("/sign-in").status_code == 401


@sqlite_only
def test_guessing_is_stopped_and_locks_nobody_out(api, stranger, db, settings, monkeypatch):
    start_with("hunter2", db, settings)
    proper = make(api, "ada")["secret"]

    def status(token):
        return stranger.get(JOBS, headers=bearer(token)).status_code

    assert {status("one stale token") for _ in range(30)} == {401}
    assert {status(f"guess {n}") for n in range(10)} == {401}
    assert {stranger.post("/sign-in", data={"token": n}).status_code for n in range(9)} == {401}

    refusal = stranger.get(JOBS, headers=bearer("one more"))
    assert problem_of(refusal, 429) and 0 < int(refusal.headers["retry-after"]) <= 60
    assert stranger.get("/sign-in?code=x").status_code == 429
    assert (status("hunter2"), status(proper)) == (429, 200)
    assert stranger.post("/sign-in", data={"token": proper}).status_code == 303
    assert stranger.get(JOBS).status_code == 200

    later = guessing.monotonic() + guessing.WINDOW_SECONDS
    monkeypatch.setattr(guessing, "monotonic", lambda: later)
    assert (status("hunter2"), status("another")) == (200, 401)


@sqlite_only
def test_streams_are_limited_and_end_when_the_command_revokes_their_token(embedded_env, queue):
    def command(*words):
        return run_justright("token", *words, env=embedded_env)

    events = f"/jobs/{queue.submit()}/events"
    secret = command("--name", "ada", "--read-only").stdout.strip()
    third = tokens.create_token(queue.db, "third")
    with Server({**embedded_env, "JUSTRIGHT_MAX_STREAMS": "2"}) as server:
        http = server.http
        with (
            http.stream("GET", events, headers=bearer(secret)) as adas,
            http.stream("GET", events) as other,
        ):
            assert (adas.status_code, other.status_code) == (200, 200)
            assert (
                "MAX_STREAMS" in problem_of(http.get(events, headers=bearer(third)), 429)["detail"]
            )

            assert command("revoke", "ada").stdout.startswith("Revoked ada")

            assert "queued" in adas.read().decode()
            problem_of(http.get(events), 429)  # There is room, but not for this token.

        def has_room():
            with http.stream("GET", events) as again:
                return again.status_code == 200

        server.wait_until(has_room, "a closed stream to make room")

        # The proxy's word on the address keeps one client's guesses from counting for another.
        def guess(number, address):
            headers = {**bearer(number), "X-Forwarded-For": address}
            return http.get("/jobs", headers=headers).status_code

        assert [guess(n, f"2001:db8::{n}") for n in range(21)] == [401] * 20 + [429]
        assert guess(0, "192.0.2.1") == 401
        assert "Traceback" not in server.output
    listed = command("list").stdout
    assert listed.splitlines()[-1].split()[:3:2] == ["ada", "revoked"] and secret not in listed
