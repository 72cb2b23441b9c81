"""Lines for the terminal. File names, columns and labels stay text: no markup, no escape codes."""

import json
import sys
import unicodedata
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

# Controls, direction overrides, lone surrogates and the two Unicode line breaks.
_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey rather than show."""
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in _UNPRINTABLE else character
        for character in text
    )


def aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    """A table's lines: its first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for label, *cells in table:
        figures = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  ".join([label.ljust(widths[0]), *figures])


def say(line: str = "") -> None:
    """One unwrapped line of a command's answer, flushed even into a pipe."""
    print(printable(line), flush=True)


def say_json(model: BaseModel) -> None:
    # json.dumps, unlike pydantic, escapes everything outside ASCII.
    print(json.dumps(model.model_dump(mode="json"), indent=2), flush=True)


def note(line: str) -> None:
    """One line about the work, kept apart from the answer."""
    print(printable(line), file=sys.stderr, flush=True)
