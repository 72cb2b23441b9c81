"""From raw rows to a network's inputs. Whatever is odd about them is refused or warned of."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from justright.data.columns import Habits
from justright.data.formats import read_raw_table
from justright.data.layout import RawTable
from justright.data.npz import NPZ, holds_arrays, numbered_columns, read_inputs
from justright.data.numbers import usual_decimal_mark, without_words
from justright.data.preprocessing import (
    CategoryFeature,
    Floats,
    Inputs,
    NumberFeature,
    Preprocessing,
    measure_inputs,
)
from justright.data.reading import MOST_WARNINGS
from justright.data.text import clean_name
from justright.data.wording import counted, listed, quoted
from justright.errors import InvalidInput
from justright.serving.cells import FAR, JsonColumn, read_file_columns
from justright.serving.inputs import ModelInputs, check_count, open_zip
from justright.spec.reading import ReadOptions, SpellingOptions

_LARGEST = float(np.finfo(np.float32).max)

Cell = Callable[[int, int], Any]  # (feature, row) to what was sent


class TableReader:
    def __init__(self, preprocessing: Preprocessing, other_columns: Collection[str]) -> None:
        self._features = features = preprocessing.features
        self._names = [feature.column for feature in features]
        self._expected = {name.casefold() for name in (*self._names, *other_columns)}
        self._missing = preprocessing.missing
        self._json_columns = [JsonColumn(feature, self._missing) for feature in features]
        self._starts = np.cumsum([0, *(feature.width for feature in features)])
        self._flags_missing = np.array([feature.flags_missing for feature in features])
        self._is_category = np.array([isinstance(each, CategoryFeature) for each in features])
        # Numbers are encoded all together, so that one wide row is quick.
        numbers = {i: each for i, each in enumerate(features) if isinstance(each, NumberFeature)}
        self._numbers = np.array(list(numbers), dtype=np.int64)
        self._others = [i for i in range(len(features)) if i not in numbers]
        self._center = np.array([each.scale.center for each in numbers.values()])[:, None]
        self._spread = np.array([each.scale.spread for each in numbers.values()])[:, None]

    def read_rows(self, rows: Sequence[Mapping[str, Any]]) -> ModelInputs:
        check_count("The request", len(rows), len(self._names))
        matched: dict[tuple[str, ...], list[str]] = {}
        cells = []
        for number, row in enumerate(rows, 1):
            if (keys := tuple(row)) not in matched:
                matched[keys] = self._match(keys, f"Row {number}")
            cells.append([row[key] for key in matched[keys]])
        columns = zip(self._json_columns, zip(*cells, strict=True), strict=True)
        values = np.array([reader.read(column) for reader, column in columns])
        warnings = self._unused(dict.fromkeys(key for keys in matched for key in keys))
        return self._checked(values, lambda i, row: cells[row][i], warnings, refuses_strays=True)

    def read_file(self, path: Path, name: str, spelling: SpellingOptions) -> ModelInputs:
        options = ReadOptions(**spelling.model_dump(include=set(SpellingOptions.model_fields)))
        table = self._raw_table(path, name, options)
        missing = [*self._missing, *options.missing]
        keys = self._match(table.columns, name)
        columns = [without_words(table.columns[key], missing) for key in keys]
        check_count(name, len(columns[0]), len(columns))
        habits = Habits(options, table.reading.decimal or usual_decimal_mark(columns))
        values, doubts = read_file_columns(self._features, columns, habits, name)
        warnings = table.warnings + self._unused(table.columns) + doubts
        return self._checked(values, lambda i, row: columns[i][row], warnings, refuses_strays=False)

    def _raw_table(self, path: Path, name: str, options: ReadOptions) -> RawTable:
        with open_zip(path, name) as archive:
            if archive and holds_arrays(archive):
                return RawTable(numbered_columns(read_inputs(archive), name), [], NPZ)
        return read_raw_table(path, name, options, wanted=self._names)

    def _match(self, given: Collection[str], subject: str) -> list[str]:
        """The given name of each feature. Case and padding count only to break a tie."""
        exact = set(given)
        if exact.issuperset(self._names):
            return self._names
        others = sorted(exact.difference(self._names))
        loose = {clean_name(name).casefold(): name for name in others}
        found = [name if name in exact else loose.get(name.casefold(), "") for name in self._names]
        if absent := [name for name, key in zip(self._names, found, strict=True) if not key]:
            close = get_close_matches(absent[0], map(clean_name, others[:1000]), n=1)
            hint = f"Is {quoted(close[0])} meant to be {quoted(absent[0])}? " if close else ""
            raise InvalidInput(
                f"{subject} has no column {listed(absent, 10)}, which the model needs. {hint}"
                "Add it, and leave a value blank or null where it is unknown."
            )
        return found

    def _unused(self, given: Collection[str]) -> list[str]:
        unknown = [name for name in given if name.casefold() not in self._expected]
        unknown = [
            name for name in map(clean_name, unknown) if name.casefold() not in self._expected
        ]
        return [f"The model does not use these columns: {listed(unknown)}."] if unknown else []

    def _checked(
        self, values: Floats, cell: Cell, warnings: list[str], refuses_strays: bool
    ) -> ModelInputs:
        """`values` is (features, rows)."""
        odd = np.isinf(values) | (np.isnan(values) & ~self._flags_missing[:, None])
        odd[self._is_category] |= values[self._is_category] < 0
        odd[self._numbers] |= np.abs(values[self._numbers] - self._center) > FAR * self._spread
        for i in np.flatnonzero(odd.any(axis=1)).tolist():
            warnings += self._oddities(i, values[i], partial(cell, i), refuses_strays)
        if len(warnings) > MOST_WARNINGS:
            warnings[MOST_WARNINGS:] = [f"{len(warnings) - MOST_WARNINGS:,} more are omitted."]
        return ModelInputs(values.shape[1], lambda rows: self._encode(values[:, rows]), warnings)

    def _oddities(
        self, i: int, values: Floats, cell: Callable[[int], Any], refuses_strays: bool
    ) -> Iterator[str]:
        feature = self._features[i]
        column, strays = f"Column {quoted(feature.column)}", np.isinf(values)

        def holds(which: NDArray[np.bool_]) -> str:
            rows = np.flatnonzero(which)
            texts = list(dict.fromkeys(str(cell(row)) for row in rows[:20].tolist()))
            return f"{column} has {listed(texts, 3)} in {_rows(which)}"

        if strays.any():
            kind = "date (such as 2024-03-25)" if feature.kind == "date" else feature.kind
            # A file may hold the stray words that its training file held. A program should not.
            if refuses_strays or not np.isfinite(values).any():
                raise InvalidInput(
                    f"{holds(strays)}, and the model needs a {kind} there. "
                    "Correct it, or leave it blank or null if it is unknown."
                )
            yield f"{holds(strays)}. That is no {kind}, so it counts as missing."
        if not feature.flags_missing and (missing := np.isnan(values)).any():
            stand_in = "no category" if feature.kind == "category" else "the training mean"
            yield (
                f"{column} is missing in {_rows(missing)}, and never was in training. "
                f"It counts as {stand_in}."
            )
        if isinstance(feature, CategoryFeature) and (unseen := values == -1).any():
            if feature.flags_other:
                yield f"{holds(unseen)}, rare or unseen in training. It counts as a rare category."
            else:
                yield f"{holds(unseen)}, unseen in training. It counts as no category."
        if isinstance(feature, NumberFeature):
            far = ~strays & (np.abs(values - feature.scale.center) > FAR * feature.scale.spread)
            if (huge := far & (np.abs(values) > _LARGEST)).any():
                raise InvalidInput(f"{holds(huge)}, which is too large to be meant. Correct it.")
            if far.any():
                yield f"{holds(far)}, far outside the usual training values. It is clipped."

    def _encode(self, values: Floats) -> Inputs:
        x = np.zeros((values.shape[1], self._starts[-1]), dtype=np.float32)
        numbers, starts = values[self._numbers], self._starts[self._numbers]
        x[:, starts] = measure_inputs(numbers, self._center, self._spread).T
        flagged = self._flags_missing[self._numbers]
        x[:, starts[flagged] + 1] = ~np.isfinite(numbers[flagged]).T
        for i in self._others:
            readable = np.where(np.isinf(values[i]), np.nan, values[i])
            self._features[i].write(readable, x[:, self._starts[i] : self._starts[i + 1]])
        return x


def _rows(which: NDArray[np.bool_]) -> str:
    """Counted from 1, without the header."""
    rows = (np.flatnonzero(which) + 1).tolist()
    return f"row {rows[0]}" if len(rows) == 1 else f"{counted(len(rows), 'row')} ({listed(rows)})"
