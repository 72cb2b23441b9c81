"""Read the cells of a model's feature columns, from JSON or from a file, as numbers."""

from collections.abc import Sequence
from math import inf, isfinite, nan
from typing import Any

import numpy as np
import polars as pl

from justright.data.numbers import DecimalMark, decimal_mark_shown, parse_numbers
from justright.data.preprocessing import CategoryFeature, Feature, Floats, NumberFeature
from justright.data.text import spellings
from justright.data.wording import quoted

UNREADABLE = inf  # as NaN stands for missing

_MOST_REMEMBERED = 256
_LONGEST_REMEMBERED = 100


def read_column(feature: Feature, cells: pl.Series) -> Floats:
    """As training reads it, except that what it could not read is told from what is missing."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return np.where(cells.is_null().to_numpy(), nan, UNREADABLE)
    values = feature.read(cells)
    gaps = np.flatnonzero(np.isnan(values))
    if len(gaps) > cells.null_count() and not isinstance(feature, CategoryFeature):
        values = values.copy()
        values[gaps[spellings(cells.gather(gaps)).is_not_null().to_numpy()]] = UNREADABLE
    return values


def read_file_column(
    feature: Feature, cells: pl.Series, usual: DecimalMark | None
) -> tuple[Floats, list[str]]:
    """With warnings. A file that shows its own decimal mark overrules the training file's."""
    if not isinstance(feature, NumberFeature) or cells.dtype != pl.String:
        return read_column(feature, cells), []
    sample = cells.drop_nulls().head(200)
    if shown := decimal_mark_shown(sample) or usual:
        return read_column(feature.model_copy(update={"decimal": shown}), cells), []
    return read_column(feature, cells), _doubt_about_marks(feature, sample)


def _doubt_about_marks(feature: NumberFeature, sample: pl.Series) -> list[str]:
    """1.234 fits both marks. Say so if the other reading looks more like the training values."""
    marked = sample.filter(sample.str.contains(r"\d[.,]\d"))
    if marked.is_empty():
        return []
    read, other = (
        (parse_numbers(marked, mark) - feature.scale.center).abs().sum()
        for mark in ((".", ",") if feature.decimal == "." else (",", "."))
    )
    if read <= other:
        return []
    return [
        f"In column {quoted(feature.column)}, {quoted(marked[0])} was read with "
        f"{quoted(feature.decimal)} as its decimal mark, as in training, but the other mark fits "
        "the training values better. If that is so, spell the numbers as the training file did."
    ]


class JsonColumn:
    """Remembers what texts were read as, since Polars takes longer over one than the network."""

    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._takes_numbers = isinstance(feature, NumberFeature)
        self._known: dict[str, float] = {}

    def read(self, cells: Sequence[Any]) -> list[float]:
        plain = [self._plain(cell) for cell in cells]
        known = self._known
        if new := list({cell for cell in plain if isinstance(cell, str) and cell not in known}):
            texts = pl.Series([text.encode(errors="replace").decode() for text in new])
            known = known | dict(zip(new, read_column(self._feature, texts).tolist(), strict=True))
            # Replaced whole and never changed, because other threads read it.
            latest = list(known.items())[-_MOST_REMEMBERED:]
            self._known = {text: each for text, each in latest if len(text) < _LONGEST_REMEMBERED}
        return [known[cell] if isinstance(cell, str) else cell for cell in plain]

    def _plain(self, cell: Any) -> float | str:
        if cell is None:
            return nan
        if isinstance(cell, str | bool):
            return str(cell)
        if not isinstance(cell, int | float):
            return UNREADABLE
        if isinstance(cell, float) and not isfinite(cell):
            return cell
        if not self._takes_numbers:
            return str(cell)
        return float(cell) if abs(cell) < 1e308 else UNREADABLE
