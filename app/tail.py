"""A job's points as server-sent events, read and encoded once for all of its streams."""

import asyncio
from bisect import bisect_right
from collections.abc import Awaitable, Callable
from operator import itemgetter

from fastapi.sse import format_sse_event
from pydantic_core import to_json
from sqlalchemy import Connection

from justright.store import events

_PAGE_EVENTS = 1000

Encoded = list[tuple[int, bytes]]  # each point's number and event


class Tail:
    """Holds the latest page of events. A stream that is further behind reads the database."""

    def __init__(self, read: Callable[..., Awaitable[Encoded]], job_id: str) -> None:
        self._read, self._job_id = read, job_id
        self._start = self._end = 0  # every point after the start, up to the end, is kept
        self._kept: Encoded = []
        self._extending = asyncio.Lock()

    async def page(self, after: int, last_event: int) -> tuple[bytes, int]:
        """The next points, and the event number that they reach."""
        if after >= self._end:
            async with self._extending:
                await self._extend(after, last_event)
        if self._start <= after < self._end:
            until = min(self._end, last_event)
            first, last = (bisect_right(self._kept, n, key=itemgetter(0)) for n in (after, until))
            points = self._kept[first:last]
        else:
            # Pages end at round numbers, so that streams which catch up together share them.
            until = min((after // _PAGE_EVENTS + 1) * _PAGE_EVENTS, last_event)
            points = await self._read(_encoded_points, self._job_id, after, until)
        return b"".join(event for _, event in points), until

    async def _extend(self, after: int, last_event: int) -> None:
        if after < self._end:
            return  # Another stream did it meanwhile.
        if after > self._end + _PAGE_EVENTS:
            self._start, self._end, self._kept = after, after, []
        until = min(after + _PAGE_EVENTS, last_event)
        self._kept += await self._read(_encoded_points, self._job_id, self._end, until)
        self._start, self._end = max(self._start, until - _PAGE_EVENTS), until
        del self._kept[: bisect_right(self._kept, self._start, key=itemgetter(0))]


def _encoded_points(tx: Connection, job_id: str, after: int, until: int) -> Encoded:
    return [
        (number, format_sse_event(event="point", data_str=to_json(point).decode(), id=str(number)))
        for number, point in events.points_between(tx, job_id, after, until).items()
    ]
