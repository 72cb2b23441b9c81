"""Event streams stay open long after the guard has let them in, so they are counted and checked."""

import asyncio
from collections.abc import Awaitable, Callable

from anyio import CancelScope
from fastapi import HTTPException
from sqlalchemy.exc import SQLAlchemyError
from starlette.types import Message, Send

from justright.app.poller import Poller
from justright.settings import Settings
from justright.store import tokens
from justright.store.tokens import Caller

_CHECK_SECONDS = 0.5


class OpenStreams:
    def __init__(self, settings: Settings, poller: Poller) -> None:
        self._settings = settings
        self._poller = poller
        self._open: dict[CancelScope, Caller] = {}
        self._checking: asyncio.Task[None] | None = None

    async def hold(
        self, caller: Caller, stream: Callable[[Send], Awaitable[None]], send: Send
    ) -> None:
        """Run a stream until it ends, or its caller's token or session does."""
        self._check_room(caller)
        has_begun = has_ended = False

        async def remembering(message: Message) -> None:
            nonlocal has_begun, has_ended
            await send(message)
            has_ended, has_begun = has_begun and not message.get("more_body"), True

        with CancelScope() as scope:
            self._open[scope] = caller
            if self._checking is None or self._checking.done():
                self._checking = asyncio.create_task(self._check_callers())
            try:
                await stream(remembering)
            finally:
                del self._open[scope]
        if scope.cancelled_caught and not has_begun:
            raise HTTPException(401, "This token has just been revoked.")
        if scope.cancelled_caught and not has_ended:
            await send({"type": "http.response.body"})

    def _check_room(self, caller: Caller) -> None:
        """One token gets half of the room, so that it cannot shut the others out."""
        most = self._settings.max_streams
        own = sum(other.token_id == caller.token_id for other in self._open.values())
        if len(self._open) >= most or own >= most // 2:
            detail = (
                f"Too many event streams are open: this server takes {most:,}, and half of that "
                "from one token. Close some, or raise JUSTRIGHT_MAX_STREAMS."
            )
            raise HTTPException(429, detail, {"Retry-After": "5"})

    async def _check_callers(self) -> None:
        """It asks the database, since the CLI or another server may have done the revoking."""
        while self._open:
            asked = frozenset(caller.id for caller in self._open.values())
            try:
                ended = asked - await self._poller.read(tokens.still_valid, asked)
            except SQLAlchemyError:
                ended = frozenset()  # While the database is away, the streams have nothing to tell.
            for scope, caller in self._open.items():
                if caller.id in ended:
                    scope.cancel()
            await asyncio.sleep(_CHECK_SECONDS)
