"""Lines for the terminal. File names, columns and labels stay text: no markup, no escape codes."""

import json
import sys
import unicodedata

from pydantic import BaseModel

# Controls, direction overrides, lone surrogates and the two Unicode line breaks.
_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey rather than show."""
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in _UNPRINTABLE else character
        for character in text
    )


def say(line: str = "") -> None:
    """One unwrapped line of a command's answer, flushed even into a pipe."""
    print(printable(line), flush=True)


def say_json(model: BaseModel) -> None:
    # json.dumps, unlike pydantic, escapes everything outside ASCII.
    print(json.dumps(model.model_dump(mode="json"), indent=2), flush=True)


def note(line: str) -> None:
    """One line about the work, kept apart from the answer."""
    print(printable(line), file=sys.stderr, flush=True)
