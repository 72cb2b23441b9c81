"""One client's stream of a job's events, as server-sent events."""

import time
from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event
from pydantic_core import to_json
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from justright.app.poller import Poller
from justright.store import events, jobs
from justright.store.events import Head
from justright.views import FINISHED, Job

_PAGE_EVENTS = 1000
_KEEPALIVE_SECONDS = 15
_RECONNECT_MILLISECONDS = 1000
# A job's event holds all of its runs, so a large job's changes are gathered for a while.
_RUNS_SENT_AT_ONCE = 16
_PAUSE_SECONDS_PER_RUN = 0.005


async def job_events(poller: Poller, job: Job, head: Head, after: int) -> AsyncIterator[bytes]:
    """Send the job, then each event past `after`. The head must be read before the job."""
    cursor = min(after, head.last_event)
    # Clients stop at a finished job, so that one comes only after all of its points.
    if job.state not in FINISHED:
        yield _job_event(job, retry=_RECONNECT_MILLISECONDS)
    described = head
    pause = max(0, len(job.runs) - _RUNS_SENT_AT_ONCE) * _PAUSE_SECONDS_PER_RUN
    due = time.monotonic() + pause
    # If the database goes away the stream just ends, and the client reconnects.
    with poller.watching(job.id), suppress(OperationalError):
        while not poller.closed:
            if cursor < head.last_event:
                until = min(cursor + _PAGE_EVENTS, head.last_event)
                yield await poller.read(_point_events, job.id, cursor, until)
                cursor = until
                continue
            is_stale, wait = not head.same_state_as(described), due - time.monotonic()
            if head.finished or (is_stale and wait <= 0):
                yield await poller.read(_state_event, job.id, head)
                described, due, is_stale = head, time.monotonic() + pause, False
            if head.finished:
                return
            if news := await poller.head_after(
                job.id, head, wait if is_stale else _KEEPALIVE_SECONDS
            ):
                head = news
            elif not is_stale:
                yield KEEPALIVE_COMMENT


def _point_events(tx: Connection, job_id: str, after: int, until: int) -> bytes:
    return b"".join(
        format_sse_event(event="point", data_str=to_json(point).decode(), id=str(number))
        for number, point in events.points_between(tx, job_id, after, until).items()
    )


def _state_event(tx: Connection, job_id: str, head: Head) -> bytes:
    job = jobs.get(tx, job_id)
    # It ended since the head was read. Its last points go first, and the next head brings them.
    if job.state in FINISHED and not head.finished:
        return b""
    return _job_event(job, id=str(head.last_event))


def _job_event(job: Job, id: str | None = None, retry: int | None = None) -> bytes:
    return format_sse_event(event="job", data_str=job.model_dump_json(), id=id, retry=retry)
