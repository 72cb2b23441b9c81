"""The `justright` command. Each command imports what is slow to load only when it runs."""

import sys

import typer

from justright.cli import service
from justright.cli.terminal import say_error
from justright.errors import JustrightError

app = typer.Typer(
    name="justright",
    help="Train regularized models, and watch them generalize.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (service.up, service.server, service.worker, service.migrate, service.token):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="justright")
    except (JustrightError, OSError) as error:
        say_error(str(error))
        sys.exit(1)
