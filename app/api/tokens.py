"""Make, list and revoke tokens. The guard keeps read-only callers out."""

from fastapi import APIRouter

from justright.app.auth import Calling
from justright.app.dependencies import Database
from justright.spec.tokens import TokenSpec
from justright.store import tokens
from justright.views import NewToken, Token

router = APIRouter(prefix="/tokens", tags=["tokens"])


@router.post("", status_code=201)
def make_token(spec: TokenSpec, caller: Calling, db: Database) -> NewToken:
    """This answer is the only one that holds the secret."""
    with db.begin() as tx:
        return tokens.add(tx, spec.name, spec.read_only, made_by=caller.name)


@router.get("")
def list_tokens(db: Database) -> list[Token]:
    """Every token and sign-in link, those in force first."""
    with db.begin() as tx:
        return tokens.list_all(tx)


@router.post("/{token_id}/revoke")
def revoke_token(token_id: str, db: Database) -> Token:
    """End a token for good, with its browser sessions and open streams."""
    with db.begin() as tx:
        return tokens.revoke(tx, token_id)
