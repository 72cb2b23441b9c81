"""The cells of a text or a sheet, gathered so that plain numbers never pile up as text."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from math import nan

import polars as pl

from justright.data.numbers import plain_numbers
from justright.data.text import is_missing
from justright.spec.reading import DecimalMark, Reading

ROW = "row"  # counted from 1, as the file does. The cells are in columns 0, 1, 2 and so on
Row = tuple[str | None, ...]

# A float would lose the zeros of a postcode, and the last digits of a long identifier.
_CODE = r"^[-+]?(?:0\d|\d{16})"


@dataclass(frozen=True)
class Grid:
    name: str
    reading: Reading
    blocks: Callable[[], Iterator[pl.DataFrame]]  # of text cells, from the start each time
    lengths: Mapping[int, int] | None = None  # how many cells the first rows of a text have


def stripped(block: pl.DataFrame) -> pl.DataFrame:
    """Without padding, and with null for a blank."""
    # Stripping copies a column, which costs far more than looking for padding.
    cells = pl.col(pl.String)
    is_padded = (cells < "!") | cells.str.ends_with(" ")
    padded = [column.name for column in block.select(is_padded.any()) if column.item()]
    text = pl.col(padded).str.strip_chars()
    return block.with_columns(pl.when(text != "").then(text).name.keep()) if padded else block


def plain_number_columns(rows: pl.DataFrame, decimal: DecimalMark) -> list[str]:
    numbers = _as_numbers(rows, rows.drop(ROW).columns, decimal)
    is_code = rows.select(pl.col(list(numbers)).str.contains(_CODE).any())
    return [key for key in numbers if numbers[key].is_finite().any() and not is_code[key].item()]


def gather(
    grid: Grid,
    first: pl.DataFrame,
    rest: Iterable[pl.DataFrame],
    numeric: Collection[str],
    decimal: DecimalMark,
) -> pl.DataFrame:
    """All these rows. A `numeric` column is Float64, unless some cell of it is no plain number."""
    pieces: dict[str, list[pl.Series]] = {key: [] for key in first.columns}
    floats, spoiled = set(numeric), set[str]()
    for block in chain([first], rest):
        numbers = _as_numbers(block, floats, decimal)
        for key in floats.difference(numbers):
            pieces[key].clear()
            spoiled.add(key)
        floats -= spoiled
        for column in chain(numbers.values(), stripped(block.drop(*floats, *spoiled))):
            pieces[column.name].append(column)
    if spoiled:
        for block in grid.blocks():
            for column in stripped(block.filter(pl.col(ROW) >= first[ROW][0]).select(spoiled)):
                pieces[column.name].append(column)
    return pl.DataFrame([pl.concat(pieces.pop(key), rechunk=True) for key in first.columns])


def _as_numbers(
    block: pl.DataFrame, keys: Collection[str], decimal: DecimalMark
) -> dict[str, pl.Series]:
    """The columns that hold plain numbers only. NaN stands for a word such as NA."""
    cells = block.select(keys)
    numbers = cells.select(plain_numbers(pl.all(), decimal).name.keep()).to_dict()
    refused = [text.name for text in cells if numbers[text.name].null_count() > text.null_count()]
    if refused:
        text = pl.col(refused).str.strip_chars()
        again = cells.select(plain_numbers(text, decimal).name.keep())
        for column in again:
            gaps = (column.is_null() & cells[column.name].is_not_null()).arg_true()
            words = cells[column.name].gather(gaps).str.strip_chars()
            if pl.select(is_missing(pl.lit(words.unique())).all()).item():
                numbers[column.name] = column.scatter(gaps.filter(words != ""), nan)
            else:
                del numbers[column.name]
    return numbers
