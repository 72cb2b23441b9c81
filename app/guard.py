"""The checks that every request passes before any route sees it or its body is read.

They are middleware, not dependencies, because FastAPI reads the body before it runs those, and so
that a new route is closed unless it is listed here.
"""

import re
from collections.abc import Mapping
from ipaddress import ip_address

from anyio import to_thread
from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import ByteSize
from sqlalchemy import Engine
from sqlalchemy import exc as database
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from justright.app import auth
from justright.app.problems import database_unavailable, problem, wants_json
from justright.settings import Settings

_UPLOAD_PATHS = ("/api/v1/datasets", "/api/v1/datasets/inspect", "/api/v1/uploads")
_PREDICT_PATH = re.compile(r"/api/v1/models/[^/]+/predict")
_BODY_LIMIT = ByteSize(2**20)
_ROWS_LIMIT = ByteSize(16 * 2**20)

# Plotly sets inline styles, and draws the images that it saves through blob: and data: addresses.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS: Mapping[str, str] = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, engine: Engine) -> None:
        self._app = app
        self._settings = settings
        self._engine = engine

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        refusal = self._check_source(request) or await self._check_credential(request)
        await (refusal or self._app)(scope, self._limit_body(request, receive), _add_headers(send))

    def _check_source(self, request: Request) -> Response | None:
        host = _host_name(request)
        if not self._answers_to(host, request):
            detail = f"This server does not answer to {host!r}. Add it to JUSTRIGHT_ALLOWED_HOSTS."
            return problem(request, 400, detail)
        if _is_cross_site(request) and not _is_link_to_page(request):
            return problem(request, 403, "A page of another site sent this request.")
        return None

    def _answers_to(self, host: str, request: Request) -> bool:
        """A site that points its own name at 127.0.0.1 still has to send that name as Host."""
        allowed = self._settings.allowed_hosts
        if _is_loopback(host) or host in allowed or "*" in allowed:
            return True
        own_address, _ = request.scope.get("server") or ("", None)
        return not allowed and not _is_loopback(own_address)

    async def _check_credential(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if path in ("/healthz", "/livez", auth.SIGN_IN) or path.startswith("/static/"):
            return None
        try:
            request.state.caller = await to_thread.run_sync(auth.identify, request, self._engine)
        except (database.OperationalError, database.TimeoutError) as error:
            return await database_unavailable(request, error)
        if request.state.caller is not None:
            return None
        if not wants_json(request):
            return RedirectResponse(auth.SIGN_IN, 303)
        detail = "Send a valid token as 'Authorization: Bearer TOKEN'. 'justright token' makes one."
        return problem(request, 401, detail, headers={"WWW-Authenticate": "Bearer"})

    def _limit_body(self, request: Request, receive: Receive) -> Receive:
        """Starlette has a limiter, but its answer is plain text that does not state the limit."""
        limit, way_out = _BODY_LIMIT, ""
        predicts = _PREDICT_PATH.fullmatch(request.scope["path"])
        if request.scope["path"] in _UPLOAD_PATHS or (predicts and brings_file(request)):
            limit, way_out = self._settings.max_upload_size, " JUSTRIGHT_MAX_UPLOAD_SIZE sets it."
        elif predicts:
            limit, way_out = _ROWS_LIMIT, " Send fewer rows at a time, or send them as a file."
        declared = request.headers.get("content-length", "")
        received = 0

        def check(size: int) -> None:
            if size > limit:
                size_text = limit.human_readable(separator=" ")
                raise HTTPException(413, f"The request is over the limit of {size_text}.{way_out}")

        async def limited() -> Message:
            nonlocal received
            check(int(declared) if declared.isdecimal() else 0)
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        return limited


def brings_file(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


def _add_headers(send: Send) -> Send:
    async def with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return with_headers


def _is_cross_site(request: Request) -> bool:
    """Another port of this host counts as another site, although cookies do not see it so."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _is_link_to_page(request: Request) -> bool:
    navigates = request.headers.get("sec-fetch-mode") == "navigate"
    return navigates and request.method == "GET" and not wants_json(request)


def _host_name(request: Request) -> str:
    host = request.headers.get("host", "").lower()
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdecimal() else host).strip("[]")


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return host == "localhost"
    return address.is_loopback
