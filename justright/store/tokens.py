"""Tokens, sign-in links and browser sessions. Only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, Engine, delete, exists, insert, or_, select, update

from justright.errors import NotFound
from justright.settings import Settings
from justright.store.sql import insert_if_new, new_id, now
from justright.store.tables import credential
from justright.views import NewToken, Token

# A "setting" is the token in JUSTRIGHT_TOKEN, and a "link" is the code in a sign-in link.
Kind = Literal["token", "setting", "link", "session"]
TOKEN_KINDS: tuple[Kind, ...] = ("token", "setting")

SIGN_IN_CODE_SECONDS = 12 * 3600
SESSION_SECONDS = 30 * 24 * 3600

_session = credential.alias("session")
_IN_DATE = or_(credential.c.expires_at.is_(None), credential.c.expires_at > now())
_VALID = credential.c.revoked_at.is_(None) & _IN_DATE
_HAS_SESSIONS = exists().where(_session.c.parent == credential.c.id, _session.c.expires_at > now())
_LISTED = (credential.c.kind != "session") & or_(_IN_DATE, _HAS_SESSIONS)


@dataclass(frozen=True)
class Caller:
    """Whoever shows a valid secret."""

    id: str
    token_id: str  # for a session, the token or link that opened it
    name: str
    read_only: bool


def add(tx: Connection, name: str, read_only: bool = False, made_by: str | None = None) -> NewToken:
    token_id, secret = _issue(tx, "token", name, read_only=read_only, made_by=made_by)
    return NewToken(**dict(_get(tx, token_id)), secret=secret)


def create_token(engine: Engine, name: str, read_only: bool = False) -> str:
    with engine.begin() as tx:
        return add(tx, name, read_only).secret


def ensure_first_token(engine: Engine, settings: Settings) -> str | None:
    """Register JUSTRIGHT_TOKEN, or else make a token if there never was one and return it."""
    with engine.begin() as tx:
        if settings.token is not None:
            _register_setting(tx, _hash(settings.token.get_secret_value()))
            return None
        if tx.scalar(select(exists().where(credential.c.kind.in_(TOKEN_KINDS)))):
            return None
        return add(tx, "first").secret


def create_sign_in_code(engine: Engine) -> str:
    """A secret for a link. It opens browser sessions, and is no good as a bearer token."""
    with engine.begin() as tx:
        return _issue(tx, "link", "sign-in link", expires_at=now(SIGN_IN_CODE_SECONDS))[1]


def list_all(tx: Connection) -> list[Token]:
    """Those in force first. A link is listed for as long as it, or a session of it, works."""
    order = (credential.c.revoked_at.is_not(None), credential.c.created_at.desc(), credential.c.id)
    rows = tx.execute(select(credential).where(_LISTED).order_by(*order)).mappings()
    return [Token.model_validate(dict(row)) for row in rows]


def revoke(tx: Connection, token_id: str) -> Token:
    """The row stays, or the next start would accept a revoked JUSTRIGHT_TOKEN again."""
    _get(tx, token_id)
    in_force = (credential.c.id == token_id, credential.c.revoked_at.is_(None))
    revoked = update(credential).values(revoked_at=now())
    tx.execute(revoked.where(*in_force))
    token = _get(tx, token_id)
    tx.execute(delete(credential).where(credential.c.parent == token_id))
    return token


def identify(tx: Connection, secret: str, kinds: Collection[Kind]) -> Caller | None:
    """Whose secret this is, or None if it is unknown, expired, revoked or of another kind."""
    query = select(credential).where(
        credential.c.hash == _hash(secret), credential.c.kind.in_(kinds), _VALID
    )
    row = tx.execute(query).first() if secret.strip() else None
    return Caller(row.id, row.parent or row.id, row.name, row.read_only) if row else None


def still_valid(tx: Connection, ids: Collection[str]) -> set[str]:
    return set(tx.scalars(select(credential.c.id).where(credential.c.id.in_(ids), _VALID)))


def note_use(tx: Connection, token_id: str) -> None:
    tx.execute(update(credential).where(credential.c.id == token_id).values(used_at=now()))


def open_session(tx: Connection, opener: Caller) -> str | None:
    """A session's secret, or None if what opens it has been revoked meanwhile."""
    # The row's lock makes a revocation land wholly before this, or after and so end the session.
    in_force = update(credential).where(credential.c.id == opener.id, _VALID)
    if not tx.execute(in_force.values(used_at=now())).rowcount:
        return None
    terms = {"parent": opener.id, "read_only": opener.read_only, "expires_at": now(SESSION_SECONDS)}
    return _issue(tx, "session", opener.name, **terms)[1]


def close_session(tx: Connection, secret: str) -> None:
    mine = (credential.c.hash == _hash(secret), credential.c.kind == "session")
    tx.execute(delete(credential).where(*mine))


def _get(tx: Connection, token_id: str) -> Token:
    query = select(credential).where(credential.c.id == token_id, credential.c.kind != "session")
    row = tx.execute(query).mappings().first()
    if row is None:
        # Not quoted, since the secret is easily given in place of the id.
        raise NotFound("No token has this id. 'justright token list' shows the ids.")
    return Token.model_validate(dict(row))


def _register_setting(tx: Connection, digest: str) -> None:
    replaced = (credential.c.kind == "setting", credential.c.hash != digest)
    tx.execute(delete(credential).where(*replaced, credential.c.revoked_at.is_(None)))
    row = {"id": new_id(), "hash": digest, "kind": "setting", "name": "JUSTRIGHT_TOKEN"}
    tx.execute(insert_if_new(tx, credential).values(row))


def _issue(tx: Connection, kind: Kind, name: str, **columns: Any) -> tuple[str, str]:
    """The new id and its secret."""
    tx.execute(delete(credential).where(credential.c.expires_at < now(), ~_HAS_SESSIONS))
    # The prefix keeps a secret from starting with a dash, and lets it be found in any text.
    row_id, secret = new_id(), f"jr_{secrets.token_hex(20)}"
    row = {"id": row_id, "hash": _hash(secret), "kind": kind, "name": name, **columns}
    tx.execute(insert(credential).values(row))
    return row_id, secret


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.strip().encode(errors="backslashreplace")).hexdigest()
