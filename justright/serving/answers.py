"""A model's answers, as arrays, records, JSON or CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic_core import to_json

Record = dict[str, Any]

_NUMBERS_AT_ONCE = 20_000  # between these pieces, other threads get their turn
# What a spreadsheet would run. A number with a sign is harmless.
_FORMULA, _NUMBER = r"^\s*[-=+@]|^[\t\r]", r"^[-+]\d+(\.\d+)?$"
# Much of the world's spreadsheets part cells at semicolons, and so begin one inside a text of ours.
_INNER_FORMULA = r'([;\t\r\n])([ "]*[-=+@])'


@dataclass(frozen=True)
class Titles:
    """What a model's outputs stand for."""

    names: list[str]  # of the classes or the targets
    half_widths: Sequence[float] = ()  # of the targets' intervals

    @property
    def are_classes(self) -> bool:
        return not self.half_widths


@dataclass(frozen=True)
class Answers:
    titles: Titles
    outputs: NDArray[Any]  # (rows, outputs): probabilities, or values in the targets' units
    samples: NDArray[Any] | None  # (rows, samples, outputs), with dropout left on
    warnings: list[str]
    files: Sequence[str] = ()

    def records(self, rows: slice = slice(None)) -> list[Record]:
        """Each has the fields of a `Prediction`."""
        outputs = self.outputs[rows]
        fields: dict[str, Sequence[Any]] = {"file": self.files[rows]} if self.files else {}
        if self.titles.are_classes:
            fields["label"] = [self.titles.names[i] for i in outputs.argmax(axis=1).tolist()]
            fields["probabilities"] = self._by_name(outputs)
        else:
            fields["value"] = self._by_name(outputs)
            fields["interval"] = self._by_name(np.stack(self._bounds(outputs), axis=2))
        if self.samples is not None:
            fields["samples"] = [self._by_name(each) for each in self.samples[rows]]
            fields["spread"] = self._by_name(self.samples[rows].std(axis=1))
        return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]

    def to_json(self) -> bytes:
        """As `Predictions`."""
        per_row = (self.outputs if self.samples is None else self.samples)[0].size
        step = max(1, _NUMBERS_AT_ONCE // per_row)
        pieces = [
            to_json(self.records(slice(top, top + step)))[1:-1]
            for top in range(0, len(self.outputs), step)
        ]
        return b'{"predictions":[%b],"warnings":%b}' % (b",".join(pieces), to_json(self.warnings))

    def to_csv(self) -> bytes:
        table = pl.DataFrame(list(self._columns()))
        table.columns = _inert(pl.Series(table.columns)).to_list()
        return table.write_csv().encode()

    def _columns(self) -> Iterator[pl.Series]:
        if self.files:
            yield _inert(pl.Series("file", self.files))
        if self.titles.are_classes:
            yield _inert(pl.Series("label", self.titles.names)).gather(self.outputs.argmax(axis=1))
            figures = {"probability": self.outputs}
        else:
            lower, upper = self._bounds(self.outputs)
            figures = {"value": self.outputs, "lower": lower, "upper": upper}
        if self.samples is not None:
            figures["spread"] = self.samples.std(axis=1)
        for title, values in figures.items():
            for name, column in zip(self.titles.names, values.T, strict=True):
                yield pl.Series(f"{title}_{name}" if len(self.titles.names) > 1 else title, column)

    def _by_name(self, values: NDArray[Any]) -> list[Any]:
        if len(names := self.titles.names) == 1:
            return list(values[:, 0].tolist())
        return [dict(zip(names, row, strict=True)) for row in values.tolist()]

    def _bounds(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        reach = np.array(self.titles.half_widths)
        return values - reach, values + reach


def _inert(texts: pl.Series) -> pl.Series:
    """An apostrophe in front makes a spreadsheet show a formula as text."""
    texts = texts.str.replace_all(_INNER_FORMULA, "${1}'${2}")
    is_formula = texts.str.contains(_FORMULA) & ~texts.str.contains(_NUMBER)
    return ("'" + texts).zip_with(is_formula, texts).alias(texts.name)
