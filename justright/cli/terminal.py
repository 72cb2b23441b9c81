"""Lines for the terminal. File names, columns and labels stay text: no markup, no escape codes."""

import json
import sys
from collections.abc import Iterator, Sequence

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from justright.printable import printable


def aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    """A table's lines: its first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for label, *cells in table:
        figures = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  ".join([label.ljust(widths[0]), *figures])


def say(line: str = "") -> None:
    """One unwrapped line of a command's answer, flushed even into a pipe."""
    print(printable(line), flush=True)


def say_table(head: Sequence[str], rows: Sequence[Sequence[str]], if_empty: str) -> None:
    """Words, with every column to the left."""
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    for row in (head, *rows) if rows else [[if_empty]]:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def say_json(answer: BaseModel | Sequence[BaseModel]) -> None:
    # json.dumps, unlike pydantic, escapes everything outside ASCII.
    print(json.dumps(to_jsonable_python(answer), indent=2), flush=True)


def note(line: str) -> None:
    """One line about the work, kept apart from the answer."""
    print(printable(line), file=sys.stderr, flush=True)
