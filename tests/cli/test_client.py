import httpx
import pytest

from justright.client import Client, ConnectionLost, Unreachable
from justright.errors import InvalidInput, JustrightError, NotFound
from justright.views import Job
from tests.cli.jobs import a_job, a_point


def stream(*events, breaks=False) -> httpx.Response:
    """An SSE answer of (id, event) pairs."""

    def body():
        for number, event in events:
            name = "job" if isinstance(event, Job) else "point"
            yield f"id: {number}\nevent: {name}\ndata: {event.model_dump_json()}\n\n".encode()
        if breaks:
            yield b"id: 99\nevent: point\ndata: {"
            raise httpx.ReadError("reset")

    return httpx.Response(200, headers={"content-type": "text/event-stream"}, content=body())


def client_of(answer, url="http://127.0.0.1:8000") -> Client:
    return Client(url, "secret", httpx.MockTransport(answer))


def test_a_broken_stream_resumes_after_its_last_whole_event():
    answers = [
        stream((1, a_job("running")), (2, a_point(1)), breaks=True),
        httpx.Response(502),
        stream((3, a_point(2))),
        stream((4, a_job("succeeded"))),
    ]
    resumed_after = []

    def answer(request):
        resumed_after.append(request.headers.get("Last-Event-ID"))
        return answers.pop(0)

    events = list(client_of(answer).follow("j", pause_s=0))

    assert resumed_after == [None, "2", "2", "3"]
    assert events == [
        a_job("running"),
        a_point(1),
        ConnectionLost(),
        a_point(2),
        ConnectionLost(),
        a_job("succeeded"),
    ]


def test_following_a_server_that_stays_away_ends_with_the_jobs_page():
    with pytest.raises(Unreachable, match=r"not cancelled: see .*/jobs/j"):
        list(client_of(lambda _: httpx.Response(503)).follow("j", retries=3, pause_s=0))


def test_a_refusal_is_raised_in_the_servers_words_and_not_retried():
    problem = httpx.Response(
        404, json={"detail": "No job j."}, headers={"content-type": "application/problem+json"}
    )

    with pytest.raises(NotFound, match="No job j"):
        next(client_of(lambda _: problem).follow("j"))


@pytest.mark.parametrize("status", [200, 302, 404, 500])
def test_another_program_at_the_address_is_recognized(status):
    with pytest.raises(JustrightError, match="Check JUSTRIGHT_URL"):
        client_of(lambda _: httpx.Response(status, html="<p>Hello")).job("j")


def test_a_password_in_the_address_is_neither_sent_nor_shown():
    def answer(request):
        assert request.headers["Authorization"] == "Bearer secret"
        return httpx.Response(401)

    with pytest.raises(JustrightError, match="justright token") as refusal:
        client_of(answer, "http://me:hunter2@127.0.0.1:8000").job("j")

    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("url", ["127.0.0.1:8000", "ftp://localhost", "http://localhost:port"])
def test_an_address_that_is_not_one_is_refused(url):
    with pytest.raises(InvalidInput, match="export JUSTRIGHT_URL=http://"):
        Client(url, "secret")
