"""Split text into a grid of cells. chardet finds the encoding and CleverCSV the dialect."""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

import chardet
import clevercsv
import polars as pl
from clevercsv.dialect import SimpleDialect

from justright.data.limits import check_limit, check_shape
from justright.errors import InvalidInput

SEPARATORS = ",;\t|"
BLOCK = 2**16
SAMPLE_LINES = 100


def decode(stream: IO[bytes], name: str) -> Iterator[str]:
    """The text in blocks of whole lines, each ending in a plain line feed."""
    sample, size = b"", 0
    while block := stream.read(BLOCK):
        size += len(block)
        check_limit(name, "unpacked bytes", size)
        # ASCII says nothing about the encoding, and the first accent may come late.
        if not sample or (sample.isascii() and not block.isascii()):
            sample = block
    encoding = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )["encoding"]
    if encoding is None:
        raise InvalidInput(
            f"{name} is binary data, not a table. "
            "Upload CSV, Parquet, xlsx or JSON Lines; text may be in a gzip or zip file."
        )
    stream.seek(0)
    with io.TextIOWrapper(stream, encoding, errors="replace") as text:
        while lines := text.read(16 * BLOCK):
            yield (lines + text.readline()).replace("\0", "").replace("\ufeff", "")


def split_cells(head: str, rest: Iterator[str], name: str) -> pl.DataFrame:
    """One row of text cells for each record, blank and short ones included."""
    sample = _first_lines(head)
    dialect = _dialect(sample, name)
    separator = dialect.delimiter or ","
    # A sample without quotes says nothing against a quoted cell further down.
    quote = dialect.quotechar or (None if '"' in sample else '"')
    records = clevercsv.reader(io.StringIO(_unpad(sample, separator)), dialect)
    width = max(map(len, records))

    content, lines = io.BytesIO(), 0
    for block in chain([head], rest):
        lines += block.count("\n")
        check_shape(name, lines - 1, width)
        if dialect.escapechar == "\\" and quote:
            block = block.replace(dialect.escapechar + quote, 2 * quote)
        content.write(_unpad(block, separator).encode())
    try:
        return pl.read_csv(
            content.getvalue(),
            has_header=False,
            separator=separator,
            quote_char=quote,
            # One spare column shows which later rows have too many cells.
            schema={str(i): pl.String for i in range(width + 1)},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
        )
    except pl.exceptions.ComputeError as error:
        raise InvalidInput(
            f"{name} has a quotation mark ({quote}) that is never closed, or one inside a cell. "
            "Put that whole cell in quotes and double the marks inside it."
        ) from error


def _first_lines(head: str) -> str:
    end = head.find("\n", BLOCK // 2)
    lines = (head if end < 0 else head[:end]).lstrip().split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    return "\n".join(line for line in lines if line.strip())[: 4 * BLOCK]


def _dialect(sample: str, name: str) -> SimpleDialect:
    # Sentences split evenly at spaces too, so a space is offered only where no mark could do.
    lines = sample.count("\n") + 1
    offered = [mark for mark in SEPARATORS if 3 * sample.count(mark) >= lines] or [" "]
    dialect = clevercsv.Detector().detect(_unpad(sample, *offered), delimiters=offered)
    if dialect is None:
        raise InvalidInput(
            f"{name} has no clear separator between its columns. Save it as CSV with commas."
        )
    return dialect


def _unpad(text: str, *separators: str) -> str:
    """Remove the spaces that align columns or stand outside quotes, which Polars would keep."""
    if separators == (" ",):
        return re.sub(r"(?m)^ | $", "", re.sub(r"  +", " ", text))
    if '"' in text:
        for mark in separators:
            if f"{mark} " in text:
                text = re.sub(rf'{re.escape(mark)} +"', f'{mark}"', text)
            if '" ' in text:
                text = re.sub(rf'" +(?={re.escape(mark)}|\n)', '"', text)
    return text
