"""Walk a weight matrix, and say what the places behind tell about those ahead.

It goes by antidiagonals. Each place then comes after all earlier places of its row and its column,
and a whole diagonal is handled at once.

A reader must find the very same features as the writer. So logarithms come from a table, and floats
meet only in single operations, which IEEE 754 defines exactly.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from justright.compress.logistic import EVEN, ODDS, UNIT
from justright.compress.stream import Integers

Signs = NDArray[np.int8]

# The earlier places of a kernel or an image, as steps down and right, from near to far.
_RINGS = (
    [(0, -1), (-1, 0)],
    [(-1, -1), (-1, 1)],
    [(0, -2), (-2, 0), (-1, -2), (-1, 2), (-2, -1), (-2, 1)],
)
_RING_STARTS = np.cumsum([0, *map(len, _RINGS[:-1])])


class Walk:
    """At each diagonal, ask for_places, then for_signs, and then tell it the signs."""

    def __init__(self, shape: tuple[int, ...], share: float) -> None:
        """Of (units, channels, height, width), in which about this share of places has a weight."""
        units, channels, height, width = shape
        self._units, self._share, area = units, share, height * width
        self._around = _neighbours(channels, height, width)
        row, column = np.arange(units), np.arange(channels * area)
        # The column past the last stays empty, and stands for all that lie beyond an edge.
        self._known = np.zeros((len(column) + 1, units), np.int8)
        self._likeness = np.zeros((units, units), np.int32)  # of two rows' signs so far
        # A tally for each row, column, channel, place within a kernel, and kernel.
        starts = np.cumsum([0, units, len(column) + 1, channels, area, units * channels])
        self._found, self._expected = np.ones((2, starts[-1]))
        self._balance = np.zeros(starts[-1])
        channel, place = np.divmod(column, area)
        self._of_row = np.outer([1, 0, 0, 0, channels], row) + starts[:-1, None]
        self._of_column = np.stack([0 * column, column, channel, place, channel])

    @property
    def signs(self) -> Signs:
        return self._known[:-1].T

    def diagonals(self) -> Iterator[tuple[Integers, Integers]]:
        """The rows and the columns of each."""
        units, count = self.signs.shape
        for diagonal in range(units + count - 1):
            rows = np.arange(max(0, diagonal - count + 1), min(units, diagonal + 1))
            yield rows, diagonal - rows

    def for_places(self, rows: Integers, columns: Integers) -> Integers:
        """(features, places), of whether there is a weight."""
        found, expected, tallies = self._found, self._expected, self._tallies(rows, columns)
        fullness = found[tallies] / expected[tallies]
        left, above = self._units + self._around[:2].take(columns, 1)
        nearby = (found[left] + found[above]) / (expected[left] + expected[above])
        logs = ODDS.searchsorted(np.concatenate([fullness, nearby[None]]) * 0.98) - EVEN
        rings = _by_ring(np.abs(self._beside(rows, columns)))
        touches = np.minimum(rings[:1] + rings[1:2], UNIT)
        # A row is judged by how full the columns that it passes are, and the others by the row.
        np.add.at(expected, tallies.ravel(), self._share * fullness[[1, 0, 0, 0, 0]].ravel())
        return np.concatenate([np.full_like(touches, UNIT), logs, rings, touches])

    def for_signs(self, rows: Integers, columns: Integers) -> Integers:
        """(features, places), of the places that have a weight."""
        tallies = self._tallies(rows, columns)
        leanings = 4 * self._balance[tallies] / (self._found[tallies] + 2)
        # The rows that were like this one so far vote with their sign in this column.
        votes = self._likeness[rows] * self._known[columns]
        vote = votes.sum(axis=1) / np.sqrt(np.abs(votes).sum(axis=1) + 4)
        scaled = (UNIT * np.concatenate([np.ones((1, len(rows))), leanings, vote[None]])).round()
        return np.concatenate([scaled.astype(np.int64), _by_ring(self._beside(rows, columns))])

    def tell(self, rows: Integers, columns: Integers, signs: Signs) -> None:
        self._likeness[rows] += signs[:, None] * self._known[columns]
        self._known[columns, rows] = signs
        tallies = self._tallies(rows, columns).T.ravel()
        np.add.at(self._found, tallies, 1.0)
        np.add.at(self._balance, tallies, signs.repeat(len(self._of_row)).astype(np.float64))

    def _tallies(self, rows: Integers, columns: Integers) -> Integers:
        tallies: Integers = self._of_row.take(rows, 1) + self._of_column.take(columns, 1)
        return tallies

    def _beside(self, rows: Integers, columns: Integers) -> Signs:
        return self._known.take(self._around.take(columns, 1) * self._units + rows)


def _by_ring(signs: Signs) -> Integers:
    sums: Integers = UNIT * np.add.reduceat(signs, _RING_STARTS, dtype=np.int64)
    return sums


def _neighbours(channels: int, height: int, width: int) -> Integers:
    """(neighbours, columns): the column of each."""
    count = channels * height * width
    columns = np.arange(count).reshape(channels, height, width)
    padded = np.pad(columns, ((0, 0), (2, 2), (2, 2)), constant_values=count)
    steps = [step for ring in _RINGS for step in ring]
    return np.stack([padded[:, 2 + y :, 2 + x :][:, :height, :width].ravel() for y, x in steps])
