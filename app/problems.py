"""Every error becomes problem+json under /api, and a page elsewhere."""

import json
import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from sqlalchemy import exc as database
from starlette.exceptions import HTTPException

from justright.app.headers import security_headers
from justright.app.pages.rendering import render
from justright.app.validation import explain
from justright.errors import (
    Conflict,
    InvalidInput,
    JustrightError,
    NotFound,
    TooLarge,
    is_disk_full,
)
from justright.views import FieldError, Problem

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_STATUSES = {TooLarge: 413, InvalidInput: 422, NotFound: 404, Conflict: 409}
_ERRORS_IN_DETAIL = 5


def wants_json(request: Request) -> bool:
    path: str = request.scope["path"]
    return f"{path}/".startswith(("/api/", "/healthz/", "/livez/", "/metrics/", "/openapi.json/"))


def problem(
    request: Request,
    status: int,
    detail: str,
    errors: Sequence[FieldError] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    body = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail, errors=list(errors)
    ).model_dump(exclude_defaults=True)
    if wants_json(request):
        # json.dumps escapes the lone surrogates that a message may quote from the request.
        response = Response(json.dumps(body), status, media_type=MEDIA_TYPE)
    else:
        response = render(request, "error.html", body, status)
    # The answer to an unexpected error is sent from outside the guard, which adds these to others.
    response.headers.update({**security_headers(request), **(headers or {})})
    return response


def handle_errors(app: FastAPI) -> None:
    app.exception_handler(JustrightError)(_own_error)
    app.exception_handler(RequestValidationError)(_invalid_request)
    app.exception_handler(HTTPException)(http_error)
    app.exception_handler(database.OperationalError)(database_unavailable)
    app.exception_handler(database.TimeoutError)(database_unavailable)
    app.exception_handler(OSError)(_system_error)
    app.exception_handler(Exception)(_unexpected)


async def database_unavailable(request: Request, error: Exception) -> Response:
    if is_disk_full(error):
        return _disk_full(request)
    logger.warning("The database does not answer: %s", getattr(error, "orig", error))
    detail = "The database does not answer. Try again in a moment."
    return problem(request, 503, detail, headers={"Retry-After": "2"})


async def _own_error(request: Request, error: JustrightError) -> Response:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    return problem(request, status, str(error))


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    errors = explain(request, error)
    sentences = [f"{each.field}: {each.message}" if each.field else each.message for each in errors]
    if (more := len(sentences) - _ERRORS_IN_DETAIL) > 0:
        sentences[_ERRORS_IN_DETAIL:] = [f"And {more} more."]
    return problem(request, 422, " ".join(sentences), errors)


async def http_error(request: Request, error: HTTPException) -> Response:
    if is_disk_full(error.__cause__):  # FastAPI calls any failure to take a body in a bad request
        return _disk_full(request)
    path = request.scope["path"]
    plainer = {404: f"There is nothing at {path}.", 405: f"{path} takes no {request.method}."}
    detail = plainer.get(error.status_code, error.detail)
    headers = {"Allow": _methods_at(request)} if error.status_code == 405 else error.headers
    return problem(request, error.status_code, detail, headers=headers)


def _methods_at(request: Request) -> str:
    """The router names only those of the first route that has this path."""
    routes = iter_route_contexts(request.app.routes)
    here = [route for route in routes if route.path_regex.match(request.scope["path"])]
    # /datasets/inspect also fits /datasets/{id}, but is not one of those.
    same = [route for route in here if route.path == here[0].path]
    methods = {method for route in same for method in route.methods or ()}
    return ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))


async def _system_error(request: Request, error: OSError) -> Response:
    """A full disk is no fault of the code, so it needs no traceback in the log."""
    if is_disk_full(error):
        return _disk_full(request)
    raise error


async def _unexpected(request: Request, error: Exception) -> Response:
    detail = "Something went wrong in the server. Its log says what."
    response = _disk_full(request) if is_disk_full(error) else problem(request, 500, detail)
    # uvicorn hangs up after this, which would break the client's next request if it were not told.
    response.headers["Connection"] = "close"
    return response


def _disk_full(request: Request) -> Response:
    logger.error("The disk is full")
    detail = "The server's disk is full. Delete jobs or datasets, or add space, and try again."
    return problem(request, 507, detail)
