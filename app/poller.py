"""One poller for all of a server's event streams."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from typing import Any, TypeVar

from anyio import to_thread
from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from justright.app.tail import Tail
from justright.store import events
from justright.store.events import Head

logger = logging.getLogger(__name__)

T = TypeVar("T")

_POLL_SECONDS = 0.05
_RETRY_SECONDS = 1.0


class Poller:
    """Asks how far the watched jobs have got, in one query, and only while some are watched."""

    def __init__(self, engine: Engine) -> None:
        self.closed = False
        self._engine = engine
        self._watchers: Counter[str] = Counter()
        self._heads: dict[str, Head] = {}
        self._tails: dict[str, Tail] = {}
        self._changed: dict[str, asyncio.Event] = {}
        self._reads: dict[Hashable, asyncio.Task[Any]] = {}
        self._polling: asyncio.Task[None] | None = None

    @property
    def open_streams(self) -> int:
        return self._watchers.total()

    @contextmanager
    def watching(self, job_id: str) -> Iterator[Tail]:
        self._watchers[job_id] += 1
        if self._polling is None or self._polling.done():
            # In a context of its own, or its log would name the first stream's job.
            self._polling = asyncio.create_task(self._poll(), context=Context())
        try:
            yield self._tails.setdefault(job_id, Tail(self.read, job_id))
        finally:
            self._watchers[job_id] -= 1
            if not self._watchers[job_id]:
                del self._watchers[job_id], self._tails[job_id]
                self._heads.pop(job_id, None)
                self._changed.pop(job_id, None)

    async def head_after(self, job_id: str, known: Head, timeout: float) -> Head | None:
        """Wait for news of a watched job. None means that time ran out or the server is closing."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not self.closed:
                    head = self._heads.get(job_id, known)
                    if head != known and head.last_event >= known.last_event:
                        return head
                    await self._changed.setdefault(job_id, asyncio.Event()).wait()
        return None

    async def read(self, query: Callable[..., T], *arguments: Hashable) -> T:
        """Run query(tx, *arguments) in a thread, once for all the streams that want it now."""
        key = (query, arguments)
        if key not in self._reads:
            self._reads[key] = asyncio.create_task(self.query(query, *arguments))
            self._reads[key].add_done_callback(lambda _: self._reads.pop(key))
        result: T = await asyncio.shield(self._reads[key])
        return result

    def close(self) -> None:
        """End every stream. One that stayed open would block the server's shutdown."""
        self.closed = True
        for changed in self._changed.values():
            changed.set()

    async def _poll(self) -> None:
        while self._watchers and not self.closed:
            try:
                self._publish(await self.query(events.heads, list(self._watchers)))
            except SQLAlchemyError as error:
                logger.warning("Event streams are waiting for the database: %s", error)
                await asyncio.sleep(_RETRY_SECONDS)
            await asyncio.sleep(_POLL_SECONDS)

    def _publish(self, heads: dict[str, Head]) -> None:
        for job_id, head in heads.items():
            if job_id in self._watchers and head != self._heads.get(job_id):
                self._heads[job_id] = head
                if changed := self._changed.pop(job_id, None):
                    changed.set()

    async def query(self, query: Callable[..., T], *arguments: Any) -> T:
        def in_transaction() -> T:
            with self._engine.begin() as tx:
                return query(tx, *arguments)

        return await to_thread.run_sync(in_transaction)
