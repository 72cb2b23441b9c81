"""What the user can fix is reported as one line, not as a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import format_exception

from pydantic import ValidationError

from justright.cli.terminal import note
from justright.errors import JustrightError
from justright.redaction import hide_secrets
from justright.settings import Settings


@contextmanager
def one_line_errors() -> Iterator[None]:
    sys.excepthook = _show_crash
    try:
        yield
    except (JustrightError, OSError, ValidationError) as error:
        note(f"Error: {' '.join(_without_secrets(_message(error)).split())}")
        sys.exit(1)


def _show_crash(_kind: object, error: BaseException, _trace: object) -> None:
    for line in _without_secrets("".join(format_exception(error))).splitlines():
        note(line)


def _without_secrets(text: str) -> str:
    try:
        return hide_secrets(text, Settings())
    except ValidationError:
        return text  # Settings that cannot be read have given no secret to any library.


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
