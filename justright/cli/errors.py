"""What the user can fix is reported as one line, not as a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from justright.cli.terminal import note
from justright.errors import JustrightError


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (JustrightError, OSError, ValidationError) as error:
        note(f"Error: {' '.join(_message(error).split())}")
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
