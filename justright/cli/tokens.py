"""`justright token`: make, list and revoke tokens, straight in the server's database."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import ValidationError

from justright.cli.terminal import aligned, note, say
from justright.errors import InvalidInput
from justright.settings import SHORTEST_SAFE_TOKEN, Settings
from justright.spec.tokens import TokenSpec

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine

app = typer.Typer(name="token", rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def make(
    context: typer.Context,
    name: Annotated[str, typer.Option(help="Who or what the token is for.")] = "command line",
    read_only: Annotated[
        bool, typer.Option("--read-only", help="It may look and predict, and change nothing.")
    ] = False,
) -> None:
    """Print a new token: export JUSTRIGHT_TOKEN=$(justright token)"""
    from justright.store import tokens

    if context.invoked_subcommand:
        return
    try:
        spec = TokenSpec(name=name, read_only=read_only)
    except ValidationError:
        raise InvalidInput("--name must be one line of 1 to 80 visible characters.") from None
    with _transaction() as tx:
        made = tokens.add(tx, spec.name, spec.read_only)
    say(made.secret)


@app.command("list")
def list_tokens() -> None:
    """List the tokens and sign-in links, without their secrets."""
    from justright.store import tokens

    with _transaction() as tx:
        listed = tokens.list_all(tx)
    rows = [
        (each.name, each.id, each.access, _when(each.created_at), _when(each.used_at))
        for each in listed
    ]
    for line in aligned([("Name", "Id", "Access", "Made", "Last used"), *rows]):
        say(line)


@app.command()
def revoke(
    which: Annotated[str, typer.Argument(metavar="TOKEN", help="Its id, name or secret.")],
) -> None:
    """End a token for good, with its browser sessions and open streams."""
    from justright.store import tokens

    with _transaction() as tx:
        named = [
            each.id for each in tokens.list_all(tx) if each.name == which and not each.revoked_at
        ]
        if len(named) > 1:
            raise InvalidInput(
                f"{len(named)} tokens are named {which!r}. Give an id: {', '.join(named)}."
            )
        holder = tokens.identify(tx, which, [*tokens.TOKEN_KINDS, "link"])
        revoked = tokens.revoke(tx, holder.id if holder else next(iter(named), which))
    say(f"Revoked {revoked.name} ({revoked.id}).")


def prepare_first_token(engine: "Engine", settings: Settings) -> str | None:
    """As a server starts: register JUSTRIGHT_TOKEN, or give the token made in its place."""
    from justright.store import tokens

    made = tokens.ensure_first_token(engine, settings)
    if settings.token is None:
        return made
    secret = settings.token.get_secret_value()
    with engine.begin() as tx:
        is_valid = tokens.identify(tx, secret, tokens.TOKEN_KINDS)
    if not is_valid:
        note("JUSTRIGHT_TOKEN is blank or was revoked, so it lets nobody in. Set another.")
    elif len(secret.strip()) < SHORTEST_SAFE_TOKEN:
        note(
            "JUSTRIGHT_TOKEN is short enough to guess, so it is paused after many wrong tokens. "
            f"Use at least {SHORTEST_SAFE_TOKEN} random characters."
        )
    return None


@contextmanager
def _transaction() -> Iterator["Connection"]:
    from justright.cli.database import open_database

    with open_database(Settings(), migrate=False) as engine, engine.begin() as tx:
        yield tx


def _when(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else "never"
