"""Users' text for a terminal or a log, where it must stay on its own line."""

import unicodedata

# Controls, direction overrides, lone surrogates and the two Unicode line breaks.
_UNPRINTABLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey rather than show."""
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in _UNPRINTABLE else character
        for character in text
    )
