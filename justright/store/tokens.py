"""Tokens, sign-in codes and browser sessions. Only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Collection
from typing import Any, Literal

from sqlalchemy import Connection, Engine, Row, delete, exists, insert, or_, select

from justright.settings import Settings
from justright.store.sql import insert_if_new, now
from justright.store.tables import credential

# A "setting" is the token in JUSTRIGHT_TOKEN.
Kind = Literal["token", "setting", "code", "session"]
TOKEN_KINDS: tuple[Kind, ...] = ("token", "setting")

SIGN_IN_CODE_SECONDS = 12 * 3600
SESSION_SECONDS = 30 * 24 * 3600


def create_token(engine: Engine, name: str) -> str:
    with engine.begin() as tx:
        return _issue(tx, "token", name)


def ensure_first_token(engine: Engine, settings: Settings) -> str | None:
    """Register JUSTRIGHT_TOKEN, or else make a token if there is none and return it."""
    with engine.begin() as tx:
        if settings.token is not None:
            _register_setting(tx, _hash(settings.token.get_secret_value()))
            return None
        if tx.scalar(select(exists().where(credential.c.kind.in_(TOKEN_KINDS)))):
            return None
        return _issue(tx, "token", "first")


def create_sign_in_code(engine: Engine) -> str:
    """A secret for a link. It opens browser sessions, and is no good as a bearer token."""
    with engine.begin() as tx:
        return _issue(tx, "code", "sign-in link", expires_at=now(SIGN_IN_CODE_SECONDS))


def name_of(tx: Connection, secret: str, kinds: Collection[Kind]) -> str | None:
    """Whose secret this is, or None if it is unknown, expired or of another kind."""
    found = _find(tx, secret, kinds)
    return found.name if found else None


def open_session(tx: Connection, secret: str, kinds: Collection[Kind]) -> str | None:
    """Exchange a valid secret for a session's."""
    found = _find(tx, secret, kinds)
    if found is None:
        return None
    # A session outlives the link that opened it, but not the token.
    parent = found.hash if found.kind in TOKEN_KINDS else None
    return _issue(tx, "session", found.name, parent=parent, expires_at=now(SESSION_SECONDS))


def close_session(tx: Connection, secret: str) -> None:
    mine = (credential.c.hash == _hash(secret), credential.c.kind == "session")
    tx.execute(delete(credential).where(*mine))


def _register_setting(tx: Connection, digest: str) -> None:
    tx.execute(
        delete(credential).where(credential.c.kind == "setting", credential.c.hash != digest)
    )
    row = {"hash": digest, "kind": "setting", "name": "JUSTRIGHT_TOKEN"}
    tx.execute(insert_if_new(tx, credential).values(row))


def _issue(tx: Connection, kind: Kind, name: str, **columns: Any) -> str:
    tx.execute(delete(credential).where(credential.c.expires_at < now()))
    # The prefix keeps a secret from starting with a dash, which would read as an option.
    secret = f"jr_{secrets.token_hex(20)}"
    tx.execute(insert(credential).values(hash=_hash(secret), kind=kind, name=name, **columns))
    return secret


def _find(tx: Connection, secret: str, kinds: Collection[Kind]) -> Row[Any] | None:
    query = select(credential).where(
        credential.c.hash == _hash(secret),
        credential.c.kind.in_(kinds),
        or_(credential.c.expires_at.is_(None), credential.c.expires_at > now()),
    )
    return tx.execute(query).first()


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.strip().encode(errors="backslashreplace")).hexdigest()
