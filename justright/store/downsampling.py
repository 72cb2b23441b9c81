"""Thin a long curve without losing what a reader would point at."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PLOTTED = ("train_loss", "val_loss", "train_error", "val_error", "overconfidence_gap")
_MARKERS = ("best_epoch", "lowest_loss_epoch", "lowest_error_epoch")


def downsample(curve: dict[str, list[Any]], max_points: int) -> dict[str, list[Any]]:
    """Keep the markers and both ends, and from each stretch the point that stands out most."""
    epochs = curve["epoch"]
    marked = [curve[name][-1] for name in _MARKERS] + [epochs[-1], epochs[0]]
    kept = [epochs.index(epoch) for epoch in dict.fromkeys(marked) if epoch in epochs][:max_points]

    if stretches := max_points - len(kept):
        edges = np.linspace(0, len(epochs), stretches + 1).astype(int)
        scores = np.max([_surprise(curve[name], edges) for name in _PLOTTED], axis=0)
        scores[kept] = -1
        kept += [int(start + scores[start:stop].argmax()) for start, stop in pairwise(edges)]

    rows = sorted(set(kept))
    return {name: [column[row] for row in rows] for name, column in curve.items()}


def _surprise(column: list[float | None], edges: NDArray[np.int_]) -> NDArray[np.float64]:
    """Each point's distance from its stretch's median, in units of the mean such distance."""
    values = np.array(column, dtype=np.float64)
    lengths = np.diff(edges)
    # With a neighbour on each side, even a stretch of two can tell which one is the spike.
    places = edges[:-1, None] + np.arange(-1, lengths.max() + 1)  # (stretches, longest + 2)
    around = values.take(places, mode="clip")
    outside = (places < 0) | (places > edges[1:, None]) | (places >= len(values))
    known = np.ma.masked_where(outside | np.isnan(around), around)
    medians = np.ma.median(known, axis=1)  # type: ignore[no-untyped-call]
    distances = np.nan_to_num(np.abs(values - np.repeat(medians.filled(np.nan), lengths)))
    return np.asarray(distances / (float(distances.mean()) or 1.0))
