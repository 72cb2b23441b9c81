"""Turn columns into a network's inputs. Each feature reads its cells, then writes its inputs."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from justright.data.dates import parse_dates
from justright.data.numbers import parse_numbers
from justright.data.text import USUAL_RULES, CategoryRules, category_keys
from justright.spec.reading import DateOrder, DecimalMark

Floats = NDArray[np.float64]
Inputs = NDArray[np.float32]
Cycle = Literal["year", "week", "day"]

LINEAR_RANGE = 4.0  # standard deviations
CYCLE_DAYS: dict[Cycle, float] = {"year": 365.2425, "week": 7.0, "day": 1.0}
ROWS_AT_ONCE = 2**16


class Scale(BaseModel):
    center: float
    spread: float

    def standardize(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return (values - self.center) / self.spread


class NumberFeature(BaseModel):
    kind: Literal["number"] = "number"
    column: str
    decimal: DecimalMark
    unit: str = ""
    scale: Scale
    flags_missing: bool

    @property
    def width(self) -> int:
        return 1 + self.flags_missing

    def read(self, cells: pl.Series) -> Floats:
        return parse_numbers(cells, self.decimal, self.unit).to_numpy()

    def write(self, values: Floats, out: Inputs) -> None:
        _write_measure(values, self.scale, self.flags_missing, out)


class DateFeature(BaseModel):
    kind: Literal["date"] = "date"
    column: str
    order: DateOrder | None
    scale: Scale
    flags_missing: bool
    cycles: list[Cycle]

    @property
    def width(self) -> int:
        return 1 + self.flags_missing + 2 * len(self.cycles)

    def read(self, cells: pl.Series) -> Floats:
        return days_since_1970(parse_dates(cells, self.order))

    def write(self, days: Floats, out: Inputs) -> None:
        _write_measure(days, self.scale, self.flags_missing, out)
        for i, wave in enumerate(self._waves(days), start=1 + self.flags_missing):
            out[:, i] = np.nan_to_num(wave)

    def _waves(self, days: Floats) -> Iterator[Floats]:
        for cycle in self.cycles:
            angle = 2 * np.pi * days / CYCLE_DAYS[cycle]
            yield from (np.sin(angle), np.cos(angle))


class CategoryFeature(BaseModel):
    """One input for each category; then one for all others and one for missing, if train had any.

    Without such an input, an unseen or missing value is all zeros.
    """

    kind: Literal["category"] = "category"
    column: str
    categories: list[str]
    flags_other: bool
    flags_missing: bool
    rules: CategoryRules = USUAL_RULES

    @property
    def width(self) -> int:
        return len(self.categories) + self.flags_other + self.flags_missing

    def read(self, cells: pl.Series) -> Floats:
        """Each cell's place among the categories: -1 for any other, and NaN if it is missing."""
        keys = category_keys(cells, self.rules)
        return np.where(keys.is_null().to_numpy(), np.nan, positions(keys, self.categories))

    def write(self, places: Floats, out: Inputs) -> None:
        missing = np.isnan(places)
        slots = np.where(missing, -1, places).astype(np.int64)
        if self.flags_other:
            slots[(slots < 0) & ~missing] = len(self.categories)
        if self.flags_missing:
            slots[missing] = self.width - 1
        rows = np.flatnonzero(slots >= 0)
        out[rows, slots[rows]] = 1


class ClassTarget(BaseModel):
    kind: Literal["classes"] = "classes"
    column: str
    classes: list[str]
    rules: CategoryRules = USUAL_RULES
    unit: ClassVar[float] = 1.0


class NumberTargets(BaseModel):
    kind: Literal["numbers"] = "numbers"
    scales: dict[str, Scale]

    @property
    def spreads(self) -> dict[str, float]:
        return {name: scale.spread for name, scale in self.scales.items()}

    @property
    def unit(self) -> float:
        """Of a standardized error. Several targets share none, and stay in standard deviations."""
        return next(iter(self.scales.values())).spread if len(self.scales) == 1 else 1.0

    def in_units(self, standardized: NDArray[Any]) -> Floats:
        """Of values (rows, targets)."""
        centers = [scale.center for scale in self.scales.values()]
        values: Floats = standardized * np.array(list(self.spreads.values())) + centers
        return values

    def standardize(self, columns: Mapping[str, pl.Series]) -> Inputs:
        """(rows, targets)."""
        z = [scale.standardize(columns[name].to_numpy()) for name, scale in self.scales.items()]
        # A wild held-out target must leave the squared error finite in float32.
        return np.clip(np.stack(z, axis=1), -1e15, 1e15).astype(np.float32)


Feature = NumberFeature | DateFeature | CategoryFeature


class Preprocessing(BaseModel):
    """Everything that was fitted on the train rows."""

    features: list[Annotated[Feature, Field(discriminator="kind")]]
    target: ClassTarget | NumberTargets = Field(discriminator="kind")
    missing: list[str] = []  # the user's own words for no value

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(feature.column for feature in self.features for _ in range(feature.width))


def encode(preprocessing: Preprocessing, columns: Mapping[str, pl.Series]) -> Inputs:
    """(rows, inputs), all finite. Columns match by name, and hold text or typed values."""
    rows = len(next(iter(columns.values())))
    inputs = np.zeros((rows, len(preprocessing.input_names)), dtype=np.float32)
    # Writing down a column is slow once the rows no longer fit the cache.
    for top in range(0, rows, ROWS_AT_ONCE):
        block, left = inputs[top : top + ROWS_AT_ONCE], 0
        for feature in preprocessing.features:
            cells = columns[feature.column].slice(top, ROWS_AT_ONCE)
            feature.write(feature.read(cells), block[:, left : left + feature.width])
            left += feature.width
    return inputs


def encode_target(preprocessing: Preprocessing, columns: Mapping[str, pl.Series]) -> NDArray[Any]:
    """Class indices, with -1 for a label that is no class, or standardized numbers."""
    target = preprocessing.target
    if isinstance(target, ClassTarget):
        classes = category_keys(pl.Series(target.classes), target.rules).to_list()
        return positions(category_keys(columns[target.column], target.rules), classes)
    return target.standardize(columns)


def days_since_1970(moments: pl.Series) -> Floats:
    return (moments.dt.epoch("ms") / 86_400_000).to_numpy()


def soft_clip(z: Floats) -> Floats:
    """The identity within LINEAR_RANGE; beyond it, still rising but never twice as far out."""
    clipped = np.clip(z, -LINEAR_RANGE, LINEAR_RANGE)
    far = np.nonzero(np.abs(z) > LINEAR_RANGE)
    clipped[far] *= 2 - LINEAR_RANGE / np.abs(z[far])
    return clipped


def measure_inputs(values: Floats, center: float | Floats, spread: float | Floats) -> Floats:
    """Standardized and softly clipped, with 0 for missing. It takes many columns at once too."""
    with np.errstate(over="ignore"):
        return np.where(np.isfinite(values), soft_clip((values - center) / spread), 0)


def _write_measure(values: Floats, scale: Scale, flags_missing: bool, out: Inputs) -> None:
    out[:, 0] = measure_inputs(values, scale.center, scale.spread)
    if flags_missing:
        out[:, 1] = ~np.isfinite(values)


def positions(keys: pl.Series, known: list[str]) -> NDArray[np.int64]:
    positions = keys.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int64)
    return positions.fill_null(-1).to_numpy(writable=True)
