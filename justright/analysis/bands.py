"""The curves of a setting's runs as one: their mean, and a band from the lowest to the highest."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from justright.findings import Band


class RunCurve(NamedTuple):
    points: list[Sequence[Any]]  # each an epoch and then its figures, in the order of the epochs
    has_ended: bool


def bands(curves: Sequence[RunCurve], stride: int) -> tuple[list[int], list[int], list[Band]]:
    """Epochs, how many runs reached each, and a band for each figure.

    A run that has ended keeps its last value. Were it left out, the mean would jump whenever a
    run stops, and would end up describing only the runs that did best.
    """
    tables = [np.array(curve.points, dtype=np.float64) for curve in curves]
    ends = np.array([table[-1, 0] for table in tables], dtype=np.int64)
    epochs = np.unique([1, *range(stride, ends.max(), stride), ends.max()])
    values = np.empty((len(tables), len(epochs), tables[0].shape[1] - 1))
    for curve, table, end, row in zip(curves, tables, ends, values, strict=True):
        row[:] = table[np.searchsorted(table[:, 0], epochs, side="right") - 1, 1:]
        row[epochs < table[0, 0]] = np.nan
        if not curve.has_ended:
            row[epochs > end] = np.nan
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # an epoch where no run has a figure
        summaries = np.stack([np.nanmean(values, 0), np.nanmin(values, 0), np.nanmax(values, 0)])
    columns = np.where(np.isfinite(summaries), summaries, np.array(None)).transpose(2, 0, 1)
    reached = (ends[:, None] >= epochs).sum(0)
    found = [Band(mean=mean, low=low, high=high) for mean, low, high in columns.tolist()]
    return epochs.tolist(), reached.tolist(), found
