"""Count and log each request as its answer begins."""

import logging
import re
import time
from collections.abc import Sequence
from http import HTTPMethod
from urllib.parse import quote

from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from justright.app.metrics import Metrics
from justright.logs import log_fields

logger = logging.getLogger(__name__)

_JOB_IN_PATH = re.compile(r"/jobs/([0-9a-f]{16})\b")
_ROUTINE = ("/healthz", "/livez", "/metrics")
_PATH_LENGTH = 300


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, routes: Sequence[BaseRoute]) -> None:
        self._app = app
        self._metrics = metrics
        # A route's own path lacks the prefixes of the routers above it.
        self._templates = {
            id(each.original_route): each.path_format for each in iter_route_contexts(routes)
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, is_answered = time.perf_counter(), False

        async def watched(message: Message) -> None:
            nonlocal is_answered
            if message["type"] == "http.response.start":
                is_answered = True
                self._note(scope, message["status"], time.perf_counter() - began)
            await send(message)

        job = _JOB_IN_PATH.search(scope["path"])
        with log_fields(job_id=job and job[1]):
            try:
                await self._app(scope, receive, watched)
            except Exception:
                # The answer to a crash is sent from further out.
                if not is_answered:
                    self._note(scope, 500, time.perf_counter() - began)
                raise

    def _note(self, scope: Scope, status: int, seconds: float) -> None:
        # Labels come from fixed sets, or any stranger could fill the memory with new ones.
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = self._templates.get(id(scope.get("route"))) or "none"
        self._metrics.count_request(method, route, status, seconds)
        is_routine = route in _ROUTINE and status == 200
        level = logging.ERROR if status == 500 else logging.DEBUG if is_routine else logging.INFO
        # Without the query, which holds the sign-in code and what users search for.
        path = quote(scope["path"][:_PATH_LENGTH], errors="backslashreplace")
        client, _ = scope.get("client") or (None, None)
        with log_fields(status=status, ms=round(1000 * seconds, 1), client=client):
            logger.log(level, "%s %s", method, path)
