"""Fit the preprocessing on the train rows."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from justright.data.columns import TypedColumn
from justright.data.preprocessing import (
    CYCLE_DAYS,
    CategoryFeature,
    ClassTarget,
    Cycle,
    DateFeature,
    Feature,
    Floats,
    NumberFeature,
    NumberTargets,
    Preprocessing,
    Scale,
    days_since_1970,
)
from justright.data.targets import Target
from justright.data.wording import listed

MOST_CATEGORIES = 100
FEWEST_CATEGORIES = 8
ONE_HOT_CELLS = 250_000_000  # 1 GB of float32
FENCE = 5.0  # widths of the middle 90% beyond which a value stops stretching the scale
QUANTILE_ROWS = 20_000
LARGEST_FEATURE = 1e307  # the fences around it still fit a float64


def fit_preprocessing(
    columns: Mapping[str, TypedColumn], targets: Sequence[Target], train: Mapping[str, pl.Series]
) -> Preprocessing:
    """`columns` says how each feature is spelled. Only the values in `train` are looked at."""
    rows = len(train[targets[0].name])
    categorical = sum(column.kind == "category" for column in columns.values())
    affordable = ONE_HOT_CELLS // (rows * max(categorical, 1))
    cap = min(max(affordable, FEWEST_CATEGORIES), MOST_CATEGORIES)
    features = [_fit_feature(name, column, train[name], cap) for name, column in columns.items()]
    return Preprocessing(features=features, target=fit_targets(targets, train))


def fit_targets(
    targets: Sequence[Target], train: Mapping[str, pl.Series]
) -> ClassTarget | NumberTargets:
    if targets[0].task == "classification":
        [target] = targets
        return ClassTarget(column=target.name, classes=target.classes, rules=target.rules)
    return NumberTargets(
        scales={target.name: _moments(train[target.name].to_numpy()) for target in targets}
    )


def fitting_warnings(preprocessing: Preprocessing) -> list[str]:
    pooled = [
        feature.column
        for feature in preprocessing.features
        if isinstance(feature, CategoryFeature) and feature.flags_other
    ]
    if not pooled:
        return []
    return [f"There are many categories in {listed(pooled)}, so the rarest share one input."]


def _fit_feature(name: str, column: TypedColumn, values: pl.Series, cap: int) -> Feature:
    missing, present = values.has_nulls(), values.alias("cell").drop_nulls()
    if column.kind == "number":
        scale = _robust_scale(present.to_numpy())
        return NumberFeature(
            column=name,
            decimal=column.decimal,
            unit=column.unit,
            scale=scale,
            flags_missing=missing,
        )
    if column.kind == "date":
        days = days_since_1970(present)
        return DateFeature(
            column=name,
            order=column.date_order,
            scale=_robust_scale(days),
            flags_missing=missing,
            cycles=_cycles(present, days),
        )
    counts = (
        present.value_counts()
        .cast({"cell": pl.String})
        .sort("count", "cell", descending=[True, False])
    )
    common = counts if counts.height <= cap else counts.filter(pl.col("count") > 1).head(cap)
    return CategoryFeature(
        column=name,
        categories=sorted(common.get_column("cell")),
        flags_other=common.height < counts.height,
        flags_missing=missing,
        rules=column.rules,
    )


def _cycles(moments: pl.Series, days: Floats) -> list[Cycle]:
    """The cycles that the dates move through."""
    places: dict[Cycle, pl.Series] = {
        "year": moments.dt.month(),
        "week": moments.dt.weekday(),
        "day": moments.dt.hour(),
    }
    return [
        cycle
        for cycle, place in places.items()
        if place.n_unique() > 1 and np.ptp(days) > CYCLE_DAYS[cycle] / 2
    ]


def _robust_scale(values: Floats) -> Scale:
    """The mean and deviation, once wild values are pulled in so that they flatten no others."""
    if len(values) == 0:
        return Scale(center=0, spread=1)
    values = np.clip(values, -LARGEST_FEATURE, LARGEST_FEATURE)
    sample = np.sort(values[:: len(values) // QUANTILE_ROWS + 1])
    tail = min(len(sample) // 20 + 1, (len(sample) - 1) // 2)
    low, high = sample[tail], sample[-1 - tail]
    width = high - low
    if width == 0 and len(others := values[values != low]):
        width = np.quantile(np.abs(others - low), 0.5, method="lower")
    return _moments(np.clip(values, low - FENCE * width, high + FENCE * width))


def _moments(values: Floats) -> Scale:
    # Squares of 1e-300 vanish and those of 1e300 overflow. Scaling by a power of two is exact.
    exponent = np.frexp(np.abs(values).max())[1]
    near_one = np.ldexp(values, -exponent)
    center, spread = map(float, np.ldexp([near_one.mean(), near_one.std()], exponent))
    # Rounding leaves a constant such as 0.1 a deviation of 1e-17.
    return Scale(center=center, spread=spread if spread > 1e-14 * abs(center) else 1.0)
