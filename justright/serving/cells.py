"""Read the cells of a model's feature columns, from JSON or from a file, as numbers."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isfinite, nan
from typing import Any

import numpy as np
import polars as pl

from justright.data.columns import Habits
from justright.data.numbers import missing_codes, parse_numbers, without_words
from justright.data.preprocessing import (
    LINEAR_RANGE,
    CategoryFeature,
    DateFeature,
    Feature,
    Floats,
    NumberFeature,
)
from justright.data.text import spellings
from justright.data.wording import quoted
from justright.errors import InvalidInput
from justright.spec.reading import DateOrder, DecimalMark

UNREADABLE = inf  # as NaN stands for missing
FAR = 20  # standard deviations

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


def read_file_columns(
    features: Sequence[Feature], columns: Sequence[pl.Series], habits: Habits, name: str
) -> tuple[Floats, list[str]]:
    """(features, rows), and warnings. Training settles what the file alone leaves open."""
    orders = {
        i: habits.orders_of(cells)
        for i, cells in enumerate(columns)
        if isinstance(features[i], DateFeature)
    }
    shown = {fitting[0] for fitting in orders.values() if len(fitting) == 1}
    values, warnings = np.empty((len(columns), len(columns[0]))), []
    for i, (feature, cells) in enumerate(zip(features, columns, strict=True)):
        if isinstance(feature, DateFeature) and orders[i]:
            usual = next(iter(shown)) if len(shown) == 1 and len(orders[i]) > 1 else feature.order
            order = _date_order(feature, cells, replace(habits, date_order=usual), name)
            feature = feature.model_copy(update={"order": order})
            # Equal tables are one dataset, so the training file may have been spelled otherwise.
            if len(orders[i]) > 1 and len(shown) != 1:
                warnings.append(
                    f"The dates in column {quoted(feature.column)} were read "
                    f"{order.replace('_', ' ')}, as in training. If that is wrong, set date_order."
                )
        elif isinstance(feature, NumberFeature) and cells.dtype == pl.String:
            sample = cells.drop_nulls().head(200)
            if not (mark := habits.decimal_of(sample)):
                mark, doubts = _likelier_mark(feature, sample)
                warnings += doubts
            feature = feature.model_copy(update={"decimal": mark})
        values[i] = read_column(feature, cells)
    return values, warnings


def _date_order(feature: DateFeature, cells: pl.Series, habits: Habits, name: str) -> DateOrder:
    order, *others = habits.orders_of(cells) or ["day_first"]
    if others:
        raise InvalidInput(
            f"The dates in column {quoted(feature.column)} of {name} fit {order} and {others[0]}, "
            "and the training file does not settle it. Set date_order to one of them."
        )
    return order


def _likelier_mark(feature: NumberFeature, sample: pl.Series) -> tuple[DecimalMark, list[str]]:
    """1.234 fits both marks. That of training stands, unless only the other gives sane values."""
    marked = sample.filter(sample.str.contains(r"\d[.,]\d"))
    if marked.is_empty():
        return feature.decimal, []
    other: DecimalMark = "," if feature.decimal == "." else "."
    as_trained, as_other = (
        np.abs(feature.scale.standardize(parse_numbers(marked, mark).to_numpy())).max()
        for mark in (feature.decimal, other)
    )
    if not as_other < as_trained:
        return feature.decimal, []
    read = f"In column {quoted(feature.column)}, {quoted(marked[0])} was read with"
    if as_other <= LINEAR_RANGE and as_trained > FAR:
        return other, [
            f"{read} {quoted(other)} as its decimal mark, since only that fits the training "
            "values. If that is wrong, set decimal."
        ]
    return feature.decimal, [
        f"{read} {quoted(feature.decimal)} as its decimal mark, as in training, but the other "
        "mark fits the training values better. If that is so, set decimal to it."
    ]


class JsonColumn:
    """Remembers what texts were read as, since Polars takes longer over one than the network."""

    def __init__(self, feature: Feature, missing: Sequence[str]) -> None:
        self._feature, self._missing = feature, missing
        self._takes_numbers = isinstance(feature, NumberFeature)
        self._codes = set(missing_codes(missing))
        self._known: dict[str, float] = {}

    def read(self, cells: Sequence[Any]) -> list[float]:
        plain = [self._plain(cell) for cell in cells]
        known = self._known
        if new := list({cell for cell in plain if isinstance(cell, str) and cell not in known}):
            texts = pl.Series([text.encode(errors="replace").decode() for text in new])
            texts = without_words(texts, self._missing)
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
        if cell in self._codes:
            return nan
        return float(cell) if abs(cell) < 1e308 else UNREADABLE
