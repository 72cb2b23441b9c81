"""Who is calling: a bearer token, or the cookie that signing in leaves."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from anyio import to_thread
from cachetools import TTLCache
from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from justright.app.dependencies import Database
from justright.app.guessing import GuessLimit
from justright.app.origins import client_network, is_https
from justright.app.pages.rendering import render
from justright.store import tokens
from justright.store.tokens import Caller

router = APIRouter(include_in_schema=False)

T = TypeVar("T")

SIGN_IN = "/sign-in"
SIGN_OUT = "/sign-out"
_NO_TOKEN = "Send a valid token as 'Authorization: Bearer TOKEN'. 'justright token' makes one."
_NOTE_USE_SECONDS = 60


class Doorkeeper:
    """Nothing is cached, so a revoked token stops working on every server at once."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._guesses = GuessLimit()
        self._noted: TTLCache[str, bool] = TTLCache(10_000, _NOTE_USE_SECONDS)

    async def caller_of(self, request: Request) -> Caller:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        caller = None
        if scheme.lower() == "bearer":
            caller = await self._check(request, token, tokens.TOKEN_KINDS)
        elif session := request.cookies.get(_cookie_name(request)):
            caller = await self._query(tokens.identify, session, ["session"])
        if caller is None:
            raise HTTPException(401, _NO_TOKEN, {"WWW-Authenticate": "Bearer"})
        return caller

    async def open_session(
        self, request: Request, secret: str, kinds: Collection[tokens.Kind]
    ) -> str | None:
        opener = await self._check(request, secret, kinds)
        return await self._query(tokens.open_session, opener) if opener else None

    async def note_use(self, caller: Caller) -> None:
        """Call it after the answer, which then waits for no write."""
        if caller.token_id not in self._noted:
            self._noted[caller.token_id] = True
            with suppress(SQLAlchemyError):
                await self._query(tokens.note_use, caller.token_id)

    async def _check(
        self, request: Request, secret: str, kinds: Collection[tokens.Kind]
    ) -> Caller | None:
        caller = await self._query(tokens.identify, secret, kinds)
        self._guesses.count(client_network(request), secret, is_valid=caller is not None)
        return caller

    async def _query(self, query: Callable[..., T], *arguments: Any) -> T:
        def in_transaction() -> T:
            with self._engine.begin() as tx:
                return query(tx, *arguments)

        return await to_thread.run_sync(in_transaction)


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Calling = Annotated[Caller, Depends(_caller)]


@router.get(SIGN_IN)
async def follow_link(request: Request, code: str | None = None) -> Response:
    if code is None:
        return render(request, "sign_in.html", {"error": None})
    error = "This link is wrong or has expired. Use the newest one, or a token."
    return await _sign_in(request, code, ["link"], error)


@router.post(SIGN_IN)
async def submit_token(request: Request, token: Annotated[str, Form()] = "") -> Response:
    error = "That token is not valid. The command 'justright token' makes a new one."
    return await _sign_in(request, token, [*tokens.TOKEN_KINDS, "link"], error)


@router.post(SIGN_OUT)
def sign_out(request: Request, db: Database) -> Response:
    with db.begin() as tx:
        tokens.close_session(tx, request.cookies.get(_cookie_name(request), ""))
    response = RedirectResponse(SIGN_IN, 303)
    response.delete_cookie(_cookie_name(request), httponly=True, secure=is_https(request))
    return response


async def _sign_in(
    request: Request, secret: str, kinds: Collection[tokens.Kind], error: str
) -> Response:
    session = await request.app.state.doorkeeper.open_session(request, secret, kinds)
    if session is None:
        return render(request, "sign_in.html", {"error": error}, 401)
    response = RedirectResponse("/", 303)
    response.set_cookie(
        _cookie_name(request),
        session,
        max_age=tokens.SESSION_SECONDS,
        httponly=True,
        # Strict would drop the cookie on the redirect when the link is opened from another site.
        samesite="lax",
        secure=is_https(request),
    )
    return response


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host, so the port is part of the name."""
    port = request.headers.get("host", "").rpartition(":")[2]
    name = f"justright_session_{port}" if port.isdecimal() else "justright_session"
    # With this prefix, no sibling domain can plant a cookie of the same name.
    return f"__Host-{name}" if is_https(request) else name
