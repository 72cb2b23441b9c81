"""One client's stream of a job's events, as server-sent events."""

import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace

from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from justright.app.poller import Poller
from justright.errors import NotFound
from justright.store import events, jobs
from justright.store.events import Head
from justright.views import FINISHED, Job

_KEEPALIVE_SECONDS = 15
_RECONNECT_MILLISECONDS = 1000
# A job's event holds all of its runs, so a large job's changes are gathered for a while.
_RUNS_SENT_AT_ONCE = 16
_PAUSE_SECONDS_PER_RUN = 0.005
_DELETED_EVENT = format_sse_event(event="deleted", data_str="{}")


async def open_job(poller: Poller, job_id: str) -> tuple[Job, Head]:
    """Streams that open together, as after a restart, share the costly reading of the job."""
    head = (await poller.query(events.heads, [job_id]))[job_id]
    return await poller.read(_job_since, job_id, replace(head, last_event=0)), head


async def job_events(poller: Poller, job: Job, head: Head, after: int) -> AsyncIterator[bytes]:
    """Send the job, then each event past `after`. The head must be read before the job."""
    cursor = min(after, head.last_event)
    # Clients stop at a finished job, so that one comes only after all of its points.
    if job.state not in FINISHED:
        yield _job_event(job, retry=_RECONNECT_MILLISECONDS)
    described = head
    pause = max(0, len(job.runs) - _RUNS_SENT_AT_ONCE) * _PAUSE_SECONDS_PER_RUN
    due = _next_tick(pause)
    job_id = job.id
    del job  # Or every open stream would hold a copy of all the runs.
    # If the database goes away the stream just ends, and the client reconnects.
    with poller.watching(job_id) as tail, suppress(OperationalError):
        while not poller.closed:
            if head == events.DELETED:
                yield _DELETED_EVENT
                return
            if cursor < head.last_event:
                points, cursor = await tail.page(cursor, head.last_event)
                yield points
                continue
            is_stale, wait = not head.same_state_as(described), due - time.monotonic()
            if head.finished or (is_stale and wait <= 0):
                yield await poller.read(_state_event, job_id, head)
                described, due, is_stale = head, _next_tick(pause), False
            if head.finished:
                return
            if news := await poller.head_after(
                job_id, head, wait if is_stale else _KEEPALIVE_SECONDS
            ):
                head = news
            elif not is_stale:
                yield KEEPALIVE_COMMENT


def _job_since(tx: Connection, job_id: str, _state: Head) -> Job:
    """The state keeps a stream from sharing a reading that began before the job's last change."""
    return jobs.get(tx, job_id)


def _next_tick(pause: float) -> float:
    """All of a job's streams are due together, and so share one reading of it."""
    return pause and (time.monotonic() // pause + 1) * pause


def _state_event(tx: Connection, job_id: str, head: Head) -> bytes:
    try:
        job = jobs.get(tx, job_id)
    except NotFound:
        return _DELETED_EVENT if head.finished else b""  # or else the next head says so
    # It ended since the head was read. Its last points go first, and the next head brings them.
    if job.state in FINISHED and not head.finished:
        return b""
    return _job_event(job, id=str(head.last_event))


def _job_event(job: Job, id: str | None = None, retry: int | None = None) -> bytes:
    return format_sse_event(event="job", data_str=job.model_dump_json(), id=id, retry=retry)
