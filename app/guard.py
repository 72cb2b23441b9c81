"""The checks that every request passes before any route sees it or its body is read.

They are middleware, not dependencies, because FastAPI reads the body before it runs those, and so
that a new route is closed unless it is listed here.
"""

import re
from functools import partial

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import exc as database
from starlette.types import ASGIApp, Receive, Scope, Send

from justright.app.auth import SIGN_IN, SIGN_OUT, Doorkeeper
from justright.app.bodies import limiting_body
from justright.app.headers import adding_headers
from justright.app.open_streams import OpenStreams
from justright.app.origins import answers_to, host_name, is_cross_site
from justright.app.problems import database_unavailable, http_error, wants_json
from justright.settings import Settings

_OPEN = re.compile(rf"/healthz|/livez|{SIGN_IN}|/static/.*")
# A read-only caller may GET anything but the first of these, and POST only to the second.
_NOT_TO_READ = re.compile(r"(/api/v1)?/tokens(/.*)?|/jobs/new", re.DOTALL)
_CHANGES_NOTHING = re.compile(rf"/api/v1/models/[^/]+/(predict|verify)|{SIGN_OUT}")
_STREAM = re.compile(r"/api/v1/.*/events\n?", re.DOTALL)


class Guard:
    def __init__(
        self, app: ASGIApp, settings: Settings, doorkeeper: Doorkeeper, streams: OpenStreams
    ) -> None:
        self._app = app
        self._settings = settings
        self._doorkeeper = doorkeeper
        self._streams = streams

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        request = Request(scope)
        send = adding_headers(request, send)
        try:
            await self._admit(request, limiting_body(request, receive, self._settings), send)
        except HTTPException as refusal:
            await (await _answer(request, refusal))(scope, receive, send)

    async def _admit(self, request: Request, receive: Receive, send: Send) -> None:
        path, route = request.scope["path"], partial(self._app, request.scope, receive)
        self._check_source(request)
        if _OPEN.fullmatch(path):
            await route(send)
            return
        try:
            request.state.caller = caller = await self._doorkeeper.caller_of(request)
        except (database.OperationalError, database.TimeoutError) as error:
            await (await database_unavailable(request, error))(request.scope, receive, send)
            return
        if caller.read_only and not _only_reads(request.method, path):
            detail = f"The token {caller.name!r} is read-only. This needs a read-write one."
            raise HTTPException(403, detail)
        if _STREAM.fullmatch(path):
            await self._streams.hold(caller, route, send)
        else:
            await route(send)
        await self._doorkeeper.note_use(caller)

    def _check_source(self, request: Request) -> None:
        if not answers_to(request, self._settings.allowed_hosts):
            host = host_name(request)
            detail = f"This server does not answer to {host!r}. Add it to JUSTRIGHT_ALLOWED_HOSTS."
            raise HTTPException(400, detail)
        if is_cross_site(request) and not _is_link_to_page(request):
            raise HTTPException(403, "A page of another site sent this request.")


async def _answer(request: Request, refusal: HTTPException) -> Response:
    if refusal.status_code == 401 and not wants_json(request):
        return RedirectResponse(SIGN_IN, 303)
    return await http_error(request, refusal)


def _only_reads(method: str, path: str) -> bool:
    # The router takes a path that ends in a line break for the one without.
    path = path.removesuffix("\n")
    if method in ("GET", "HEAD"):
        return not _NOT_TO_READ.fullmatch(path)
    return method == "POST" and bool(_CHANGES_NOTHING.fullmatch(path))


def _is_link_to_page(request: Request) -> bool:
    navigates = request.headers.get("sec-fetch-mode") == "navigate"
    return navigates and request.method == "GET" and not wants_json(request)
