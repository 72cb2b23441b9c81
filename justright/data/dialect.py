"""Find how a text separates and quotes its cells. CleverCSV judges the candidates."""

import re
from dataclasses import dataclass
from itertools import accumulate

import clevercsv
from clevercsv.detect_pattern import pattern_score
from clevercsv.dialect import SimpleDialect

from justright.data.aligned import Span, column_spans, single_spaced
from justright.data.text import COMMENT
from justright.errors import InvalidInput

SEPARATORS = ",;\t|"
SAMPLE_LINES = 150
FEWEST_LINES = 30
ENOUGH, MOST = 2**13, 2**16  # characters, since CleverCSV is slow
_DECLARED = re.compile(r'(?i)\s*"?sep=([ -~\t])"?[,;\t]*\n')
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?\.?|\?|NA")


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of blanks
    quote: str
    escapes_quotes: bool  # with a backslash
    spans: list[Span]  # of the columns, if spaces align them


def find_dialect(head: str, name: str, separator: str | None) -> Dialect:
    if not separator and (declared := _DECLARED.match(head)):
        separator = declared[1]
    lines = _sample_lines(head)
    sample = "\n".join(lines)
    # Sentences split evenly at spaces too, so a space is offered only where no mark could do.
    marks = [mark for mark in SEPARATORS if 3 * sample.count(mark) >= len(lines)]
    found = _detect(sample, [separator] if separator else marks or [" "])
    if not separator and marks and _splits_better_at_blanks(sample, found):
        found = _detect(sample, [separator := " "])
    if found and not separator:
        separator = found.delimiter or ","
    if not separator:
        raise InvalidInput(
            f"{name} has no clear separator between its columns. Set delimiter to the one it uses."
        )
    found = found or SimpleDialect(separator, "", "")
    spans = column_spans(lines) if separator == " " and not found.quotechar else []
    # Quoted cells may come further down than the sample.
    return Dialect(separator, found.quotechar or '"', found.escapechar == "\\", spans)


def _sample_lines(head: str) -> list[str]:
    lines = [line for line in head.split("\n", 20 * SAMPLE_LINES)[:-1] if line.strip()]
    lines = [line for line in lines if not re.match(COMMENT, line)] or lines
    sample, size = [], 0
    for line in lines[:SAMPLE_LINES]:
        sample.append(line[:MOST])
        size += len(line)
        if size > (MOST if len(sample) < FEWEST_LINES else ENOUGH):
            break
    # It must not end inside a quoted cell.
    quotes = list(accumulate(line.count('"') for line in sample))
    ends = [end for end, count in enumerate(quotes, 1) if count % 2 == 0 and 2 * end > len(sample)]
    return sample[: max(ends, default=len(sample))]


def _detect(sample: str, offered: list[str]) -> SimpleDialect | None:
    sample = single_spaced(sample) if offered == [" "] else sample
    return clevercsv.Detector().detect(sample, delimiters=offered)


def _splits_better_at_blanks(sample: str, found: SimpleDialect | None) -> bool:
    """As with spaces and tabs mixed, or with decimal commas between spaces."""
    words = sample.split()
    if 2 * sum(bool(_NUMBER.fullmatch(word)) for word in words) <= len(words):
        return False
    if found is None:
        return True
    # More columns always score a little higher, and a date with its time is one cell.
    at_blanks = pattern_score(single_spaced(sample), SimpleDialect(" ", '"', ""))
    return found.delimiter in (",", "\t") and at_blanks > 1.25 * pattern_score(sample, found)
