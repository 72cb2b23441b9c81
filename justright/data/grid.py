"""The cells of a text or a sheet, gathered so that plain numbers never pile up as text."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from justright.data.numbers import plain_numbers
from justright.data.text import evaluate, is_missing, own_codes
from justright.data.threads import one_ahead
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
    most_rows: int
    lengths: Mapping[int, int] | None = None  # how many cells the first rows of a text have


def stripped(block: pl.DataFrame) -> pl.DataFrame:
    """Without padding, and with null for a blank."""
    # Stripping copies a column, which costs far more than looking for padding.
    cells = pl.col(pl.String)
    is_padded = (cells < "!") | cells.str.ends_with(" ")
    padded = [column.name for column in block.select(is_padded.any()) if column.item()]
    text = pl.col(padded).str.strip_chars()
    return block.with_columns(pl.when(text != "").then(text).name.keep()) if padded else block


def compact_types(sample: pl.DataFrame, decimal: DecimalMark) -> dict[str, pl.DataType]:
    """For the columns that can be held in less room than text: floats, or codes of few texts."""
    numbers = _as_numbers(sample, sample.columns, decimal)
    is_code = sample.select(pl.all().str.contains(_CODE).any()).row(0, named=True)
    types: dict[str, pl.DataType] = {}
    for cells in sample:
        key = cells.name
        if key in numbers and not is_code[key] and np.isfinite(numbers[key]).any():
            types[key] = pl.Float64()
        elif cells.count() and 10 * cells.n_unique() < 9 * len(cells):
            types[key] = own_codes()
    return types


def gather(
    grid: Grid,
    first: pl.DataFrame,
    rest: Iterable[pl.DataFrame],
    types: Mapping[str, pl.DataType],
    decimal: DecimalMark,
) -> pl.DataFrame:
    """All these rows. A column with a cell that is no plain number is read again, as text."""
    # Joining pieces would hold the table twice, while room that stays unused costs nothing.
    floats = {key: np.empty(grid.most_rows) for key, dtype in types.items() if dtype == pl.Float64}
    texts: dict[str, list[pl.Series]] = {key: [] for key in first.columns if key not in floats}
    rows = 0
    for block in one_ahead(chain([first], rest)):
        numbers = _as_numbers(block, floats, decimal)
        floats = {key: values for key, values in floats.items() if key in numbers}
        for key, values in floats.items():
            values[rows : rows + block.height] = numbers[key]
        rows += block.height
        for column in stripped(block.select(list(texts))):
            texts[column.name].append(column.cast(types.get(column.name, column.dtype)))
    if spoiled := [key for key in types if key not in floats and key not in texts]:
        for block in grid.blocks():
            for column in stripped(block.filter(pl.col(ROW) >= first[ROW][0]).select(spoiled)):
                texts.setdefault(column.name, []).append(column)
    return pl.DataFrame(
        [
            pl.Series(key, floats.pop(key)[:rows], nan_to_null=True)
            if key in floats
            else pl.concat(texts.pop(key), rechunk=True)
            for key in first.columns
        ]
    )


def _as_numbers(
    block: pl.DataFrame, keys: Collection[str], decimal: DecimalMark
) -> dict[str, NDArray[np.float64]]:
    """The columns that hold plain numbers only, with NaN for a blank or a word such as NA."""
    if not keys:
        return {}
    cells = block.select(list(keys))
    numbers = cells.select(plain_numbers(pl.all(), decimal))
    counts = zip(keys, numbers.null_count().row(0), cells.null_count().row(0), strict=True)
    columns = numbers.to_dict()
    for key in [key for key, unread, blank in counts if unread > blank]:
        refused = (columns[key].is_null() & cells[key].is_not_null()).arg_true()
        texts = cells[key].gather(refused).str.strip_chars()
        padded = evaluate(texts, lambda text: plain_numbers(text, decimal))
        if evaluate(texts.filter(padded.is_null()).unique(), is_missing).all():
            columns[key].scatter(refused, padded)
        else:
            del columns[key]
    return {key: column.to_numpy() for key, column in columns.items()}
