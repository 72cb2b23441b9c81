"""Text whose columns are lined up with spaces, where a cell may be blank or hold a space."""

import re
from collections.abc import Sequence

import polars as pl

from justright.data.text import COMMENT

Span = tuple[int, int]

FEWEST_LINES = 4
_WORD = re.compile(r"\S+")


def single_spaced(text: str) -> str:
    runs = pl.Series([text]).str.replace_all(r"[ \t]{2,}|\t", " ")
    return str(runs.str.replace_all(r"(?m)^ | $", "").item())


def column_spans(lines: Sequence[str]) -> list[Span]:
    """Where each column lies, or nothing if the lines are not lined up."""
    # Titles and notes run across the columns.
    body = lines[max(len(lines) // 5, 1) : len(lines) - min(len(lines) // 5, 3)]
    if len(body) < FEWEST_LINES or not any("  " in line for line in body) or "\t" in "".join(body):
        return []
    used = {i for line in body for word in _WORD.finditer(line) for i in range(*word.span())}
    outline = "".join("x" if i in used else " " for i in range(max(used) + 1))
    spans = [word.span() for word in _WORD.finditer(outline)]
    # Numbers that share a span are columns which merely happen to overlap.
    crowded = sum(
        bool(re.fullmatch(r"([-+.\d]+ +)+[-+.\d]+", line[start:end].strip()))
        for line in body
        for start, end in spans
    )
    return spans if len(spans) > 1 and not crowded else []


def quote_cells(text: str, spans: Sequence[Span]) -> str:
    """The same lines with one space between cells, and quotes where a cell needs them."""
    return "\n".join(_line(line, spans) for line in text.split("\n"))


def _line(line: str, spans: Sequence[Span]) -> str:
    words = line.split()
    if not words or re.match(COMMENT, line):
        return " ".join(words)
    # A word in each column, or as many with single spaces between: a header that nobody aligned.
    if len(words) == len(spans) and (
        all(line[start:end].strip() for start, end in spans) or " ".join(words) == line.strip()
    ):
        return " ".join(words)
    cells: list[list[str]] = [[] for _ in spans]
    for word in _WORD.finditer(line):
        overlaps = [min(end, word.end()) - max(start, word.start()) for start, end in spans]
        if sorted(overlaps)[-2] > 0 and len(words) > len(
            spans
        ):  # a title or a note, which runs across the columns
            return _quoted(words)
        cells[overlaps.index(max(overlaps))].append(word[0])
    return " ".join(map(_quoted, cells))


def _quoted(words: list[str]) -> str:
    return '"' + " ".join(words).replace('"', '""') + '"'
