"""The page that lists, makes and revokes tokens."""

from fastapi import APIRouter, Request, Response

from justright.app.auth import Calling
from justright.app.dependencies import Database
from justright.app.pages.rendering import render
from justright.store import tokens

router = APIRouter(include_in_schema=False)


@router.get("/tokens")
def tokens_page(request: Request, caller: Calling, db: Database) -> Response:
    with db.begin() as tx:
        listed = tokens.list_all(tx)
    return render(request, "tokens.html", {"tokens": listed, "own_id": caller.token_id})
