"""The `justright` command. Each command imports what is slow to load only when it runs."""

import io
import sys

import typer
from pydantic import ValidationError

from justright.cli import inspect, service, train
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
app.command(epilog=train.EPILOG)(train.train)
app.command()(inspect.inspect)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column's name may hold letters that this terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="justright")
    except (JustrightError, OSError, ValidationError) as error:
        say_error(_message(error))
        sys.exit(1)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if not isinstance(error, ValidationError):
        return str(error)
    # Built from parts, because pydantic's own text quotes the input, which may be a secret.
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    if error.title == "Settings":
        setting = f"JUSTRIGHT_{field.upper()}" if field else "A JUSTRIGHT_ setting"
        return f"{setting} is not valid: {problem['msg']}."
    return (
        f"Cannot read this {error.title} ({field}: {problem['msg']}). "
        "Use the same release of justright as the server."
    )
