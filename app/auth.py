"""Who is calling: a bearer token, or the cookie that signing in leaves."""

from collections.abc import Collection
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy import Engine

from justright.app.dependencies import Database
from justright.app.pages.rendering import render
from justright.store import tokens

router = APIRouter(include_in_schema=False)

SIGN_IN = "/sign-in"


def identify(request: Request, engine: Engine) -> str | None:
    """The name of the token behind the request, or None if it shows no valid one."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    with engine.begin() as tx:
        if scheme.lower() == "bearer":
            return tokens.name_of(tx, token, tokens.TOKEN_KINDS)
        session = request.cookies.get(_cookie_name(request))
        return tokens.name_of(tx, session, ["session"]) if session else None


@router.get(SIGN_IN)
def follow_link(request: Request, db: Database, code: str | None = None) -> Response:
    if code is None:
        return render(request, "sign_in.html", {"error": None})
    error = "This link is wrong or has expired. Use the newest one, or a token."
    return _sign_in(request, db, code, ["code"], error)


@router.post(SIGN_IN)
def submit_token(request: Request, db: Database, token: Annotated[str, Form()] = "") -> Response:
    error = "That token is not valid. The command 'justright token' makes a new one."
    return _sign_in(request, db, token, [*tokens.TOKEN_KINDS, "code"], error)


@router.post("/sign-out")
def sign_out(request: Request, db: Database) -> Response:
    with db.begin() as tx:
        tokens.close_session(tx, request.cookies.get(_cookie_name(request), ""))
    response = RedirectResponse(SIGN_IN, 303)
    response.delete_cookie(_cookie_name(request), httponly=True)
    return response


def _sign_in(
    request: Request, db: Engine, secret: str, kinds: Collection[tokens.Kind], error: str
) -> Response:
    with db.begin() as tx:
        session = tokens.open_session(tx, secret, kinds)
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
        secure=request.scope["scheme"] == "https",
    )
    return response


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host, so the port is part of the name."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"justright_session_{port}" if port.isdecimal() else "justright_session"
