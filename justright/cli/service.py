"""The commands that run the service: up, server, worker and migrate."""

import os
import shlex
import shutil
import socket
import sys
from typing import Annotated

import typer

from justright.cli.broker import check_broker_url
from justright.cli.ports import LOOPBACK, free_port, is_healthy
from justright.cli.slots import CORES_PER_SLOT, machine_slots
from justright.cli.supervisor import supervising
from justright.cli.terminal import say
from justright.cli.tokens import prepare_first_token
from justright.errors import JustrightError
from justright.logs import start_logging
from justright.settings import Settings

Port = Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 takes any free one.")]
Slots = Annotated[
    int | None,
    typer.Option(
        min=1,
        help="Jobs that train at once. "
        f"Left out: one a GPU, or else one for every {CORES_PER_SLOT} cores.",
    ),
]


def up(port: Port = 8000, slots: Slots = None) -> None:
    """Start the server and the workers, and print a sign-in link."""
    from justright.cli.database import open_database
    from justright.store.tokens import create_sign_in_code

    # For the children too. A line for every request would scroll the link away.
    for name, quiet in {"JUSTRIGHT_LOG_LEVEL": "warning", "JUSTRIGHT_LOG_FORMAT": "text"}.items():
        os.environ[name] = os.environ.get(name) or quiet
    settings = Settings()
    start_logging(settings)
    check_broker_url(settings)
    port = free_port(LOOPBACK, port, "up")
    with supervising() as supervisor:
        with open_database(settings, migrate=True) as engine:
            first_token = prepare_first_token(engine, settings)
            server = supervisor.start_server(LOOPBACK, port)
            supervisor.start_workers(machine_slots(slots))
            supervisor.watch(until=lambda: not server.alive or is_healthy(port), every_s=0.02)
            if not server.alive:
                raise JustrightError("The server could not start. Its reason is above.")
            code = create_sign_in_code(engine)
        say(f"justright is ready. Sign in: http://{LOOPBACK}:{port}/sign-in?code={code}")
        _say_how_to_get_a_token(first_token)
        supervisor.watch()


def server(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = LOOPBACK,
    port: Port = 8000,
) -> None:
    """Serve the pages and the REST API, with no worker."""
    from justright.app.server import serve
    from justright.cli.database import open_database

    settings = Settings()
    check_broker_url(settings)
    port = free_port(host, port, "server")
    with open_database(settings, migrate=False) as engine:
        first_token = prepare_first_token(engine, settings)
    say(f"Serving on {host}, port {port}. Sign in there with a token.")
    _say_how_to_get_a_token(first_token)
    serve(settings, host, port)


def worker(
    slots: Slots = None,
    check: Annotated[
        bool, typer.Option("--check", help="Start nothing; exit 0 if a worker is alive here.")
    ] = False,
) -> None:
    """Train queued jobs, with one warm process in each slot."""
    from justright.cli.database import open_database
    from justright.store.workers import is_alive_on

    settings = Settings()
    check_broker_url(settings)
    if check:
        with open_database(settings, migrate=False) as engine, engine.connect() as tx:
            if not is_alive_on(tx, socket.gethostname()):
                raise JustrightError("No worker is alive on this machine. Run: justright worker")
        say("A worker is alive on this machine.")
        return
    start_logging(settings)
    with supervising() as supervisor:
        with open_database(settings, migrate=False):
            supervisor.start_workers(machine_slots(slots))
        say(f"Started {', '.join(child.name for child in supervisor.children)}.")
        supervisor.watch()


def migrate() -> None:
    """Create the database's tables, or bring them up to date."""
    from justright.cli.database import open_database

    with open_database(Settings(), migrate=True):
        say("The database is up to date.")


def _say_how_to_get_a_token(first_token: str | None) -> None:
    if first_token:
        say(f"Your first token, shown only once: export JUSTRIGHT_TOKEN={first_token}")
    # After `make run`, the command is in a virtual environment that is not on the PATH.
    command = (
        "justright" if shutil.which("justright") else f"{shlex.quote(sys.executable)} -m justright"
    )
    say(f"A new token for REST and the CLI: export JUSTRIGHT_TOKEN=$({command} token)")
