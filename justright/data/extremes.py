"""Find the values of a regression target that would ruin a squared error."""

import re

import numpy as np
import polars as pl

from justright.data.preprocessing import Floats
from justright.data.splitting import Mask
from justright.data.wording import counted, listed
from justright.errors import InvalidInput

LARGEST_TARGET = 1e150  # its square still fits a float64
FEWEST_TO_JUDGE = 8
# How many times farther from the median a value is than all of the ordinary ones.
FAR, WILD = 10, 100
_MISSING_CODE = re.compile(r"-?9{3,}(\.9*0?)?")


def without_extremes(
    subject: str, values: pl.Series, visible: Mask, keep_wild: bool
) -> tuple[pl.Series, list[str]]:
    """Null for what cannot be a measurement, and warnings. Only visible rows are judged."""
    too_large = (values.abs() > LARGEST_TARGET).fill_null(False)
    if (count := int(too_large.filter(visible).sum())) > max(
        2, values.filter(visible).count() / 20
    ):
        raise InvalidInput(
            f"{subject} is beyond ±{LARGEST_TARGET:g} in {counted(count, 'non-test row')}, too "
            "large for a squared error. Divide it by a constant, or take its logarithm."
        )
    values = values.set(too_large, None)
    seen = values.filter(visible).drop_nulls().to_numpy()
    warnings = []
    if not keep_wild and (wild := _mistakes(seen)):
        warnings.append(
            f"{subject} has wild values, over {WILD} times as far out as all the others: "
            f"{_located(wild, values, visible)}. Rows with these values are dropped, or they "
            "would decide the whole fit. Correct them or, if they are real, predict a logarithm "
            "or set keep_wild_targets."
        )
        values = values.set(values.is_in(wild).fill_null(False), None)
        seen = seen[~np.isin(seen, wild)]
    if len(far := _beyond_a_gap(seen, FAR)):
        warnings.append(
            f"{subject} has values over {FAR} times as far out as all the others: "
            f"{_located(np.unique(far).tolist(), values, visible)}. They are kept, and weigh "
            "heavily in the error. Correct them or, if they are real, predict a logarithm."
        )
    return values, warnings


def _mistakes(seen: Floats) -> list[float]:
    """Many wild values are a real part of the data, unless they are a code such as -9999."""
    wild = _beyond_a_gap(seen, WILD)
    are_few = len(wild) <= max(2, len(seen) / 1000)
    return [v for v in np.unique(wild).tolist() if are_few or _MISSING_CODE.fullmatch(str(v))]


def _beyond_a_gap(values: Floats, ratio: float) -> Floats:
    """At most a tenth of the values. A long tail has no gap, so it is left alone."""
    if len(values) < FEWEST_TO_JUDGE:
        return values[:0]
    distances = np.abs(values - np.median(values))
    # Ties at the median, as in claims that are mostly zero, say nothing about the spread.
    ordered = np.sort(distances[distances > 0])
    top = ordered[-(max(len(ordered) // 10, 1) + 1) :]
    gaps = np.flatnonzero(top[1:] > ratio * top[:-1])
    if len(ordered) < FEWEST_TO_JUDGE - 1 or len(gaps) == 0:
        return values[:0]
    beyond: Floats = values[distances > top[gaps[0]]]
    return beyond


def _located(found: list[float], values: pl.Series, visible: Mask) -> str:
    rows = np.flatnonzero(values.is_in(found).fill_null(False).to_numpy() & visible) + 1
    return f"{listed([f'{value:.15g}' for value in found])} in data row {listed(rows.tolist())}"
