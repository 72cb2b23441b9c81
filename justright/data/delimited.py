"""Split text into a grid of cells, a block at a time."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import polars as pl

from justright.data import decoding
from justright.data.aligned import quote_cells, single_spaced
from justright.data.decoding import ROWS_AROUND_A_TABLE, Text, count_of
from justright.data.dialect import Dialect, find_dialect
from justright.data.grid import ROW, Grid
from justright.data.limits import LIMITS, check_density, check_limit, check_shape
from justright.data.text import COMMENT
from justright.errors import InvalidInput
from justright.spec.reading import Reading, SpellingOptions

RECORDS_TO_MEASURE = 150
FEWEST_IN_A_BLOCK = 2000  # rows, since each column of each block has a fixed cost
LARGEST_BLOCK = 2**25

csv.field_size_limit(max(csv.field_size_limit(), LIMITS["characters in one line"]))


def split_cells(text: Text, head: str, options: SpellingOptions) -> Grid:
    dialect = find_dialect(head, text.name, options.delimiter)
    records = enumerate(_reader(io.StringIO(_plain(head, dialect)), dialect), 1)
    written = ((row, cells) for row, cells in records if cells and not re.match(COMMENT, cells[0]))
    lengths = {
        row: len(cells)
        for row, cells in islice(written, RECORDS_TO_MEASURE + (options.header_row or 0))
    }
    width = max(lengths.values(), default=1)
    check_limit(text.name, "columns", width)
    wide = min(FEWEST_IN_A_BLOCK * len(head) // head.count("\n"), LARGEST_BLOCK)
    reading = Reading(format="text", encoding=text.encoding, delimiter=dialect.separator)
    blocks = partial(_blocks, text, dialect, width, max(wide, decoding.BLOCK))
    return Grid(
        text.name,
        reading,
        blocks,
        min(text.most_lines, LIMITS["rows"] + ROWS_AROUND_A_TABLE),
        lengths,
    )


def _blocks(text: Text, dialect: Dialect, width: int, size: int) -> Iterator[pl.DataFrame]:
    rows = characters = 0
    plain = (_plain(block, dialect) for block in text.blocks(size))
    for block in _well_quoted(plain, dialect, text.name):
        content = block.encode()
        characters += len(block)
        check_density(text.name, rows + count_of(b"\n", content), width, 16 * characters)
        cells = pl.read_csv(
            content,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote,
            # One spare column shows which later rows have too many cells.
            schema={str(i): pl.String for i in range(width + 1)},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        ).with_row_index(ROW, offset=rows + 1)
        rows += cells.height
        check_shape(text.name, rows - ROWS_AROUND_A_TABLE, width)
        # With one column, an empty line is a missing value.
        if width > 1 and cells.to_series(1).has_nulls() and cells.to_series(2).has_nulls():
            cells = cells.filter(_has_content(block, dialect))
        yield cells


def _has_content(block: str, dialect: Dialect) -> pl.Series:
    quote = dialect.quote
    record = rf"(?:{quote}[^{quote}]*{quote}|[^{quote}\n])*\n"
    return pl.Series([block]).str.extract_all(record).explode().str.contains(r"[^ \n]")


def _plain(block: str, dialect: Dialect) -> str:
    if dialect.escapes_quotes:
        block = block.replace("\\" + dialect.quote, 2 * dialect.quote)
    if dialect.spans:
        return quote_cells(block, dialect.spans)
    return single_spaced(block) if dialect.separator == " " else block


def _well_quoted(blocks: Iterator[str], dialect: Dialect, name: str) -> Iterator[str]:
    """Polars takes only quotes that enclose a whole cell, so Python's csv rewrites the others."""
    for block in blocks:
        if not _quotes_whole_cells(block, dialect):
            block = _rewritten(block, blocks, dialect, name)
        yield block


def _quotes_whole_cells(block: str, dialect: Dialect) -> bool:
    quote, mark = dialect.quote, rf"\x{ord(dialect.separator):02x}"
    cell = rf"{quote}(?:[^{quote}]|{quote}{quote})*{quote}|[^{quote}{mark}\n]*"
    rows = rf"\A(?:(?:{cell})[{mark}\n])*\z"
    return quote not in block or bool(pl.Series([block]).str.contains(rows).item())


def _rewritten(block: str, later: Iterator[str], dialect: Dialect, name: str) -> str:
    """This block, and the later ones that a quoted cell runs into."""
    lines: list[str] = []
    left = 0

    def unread() -> Iterator[str]:
        nonlocal left
        for each in chain([block], later):
            left = len(each)
            for line in io.StringIO(each):
                left -= len(line)
                lines.append(line)
                yield line

    output = io.StringIO()
    writer = csv.writer(
        output, delimiter=dialect.separator, quotechar=dialect.quote, lineterminator="\n"
    )
    try:
        for record in _reader(unread(), dialect):
            if len(lines) > 1:
                # A stray quote at the start of a cell swallows the rows below it.
                next(_reader(iter(lines), dialect, strict=True))
            writer.writerow(record)
            lines.clear()
            if not left:
                break
    except csv.Error as error:
        raise InvalidInput(
            f"{name} has a quotation mark that is never closed, in the line that starts "
            f"{lines[0][:60].strip()!r}. Put that whole cell in quotes and double the marks in it."
        ) from error
    return output.getvalue()


def _reader(lines: Iterator[str], dialect: Dialect, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(
        lines,
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        skipinitialspace=True,
        strict=strict,
    )
