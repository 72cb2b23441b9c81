"""Logistic regression in whole numbers, which gives the same chances on every machine."""

import numpy as np
from scipy.special import expit

from justright.compress.stream import Flags, Floats, Integers, Stream, require

UNIT = 16  # features count in this many parts of one, and log odds in as many parts of a bit
EVEN = 14 * UNIT
ODDS = np.cumprod([2.0**-14, *[1.0442737824274138] * 2 * EVEN])  # 2 ** ((n − EVEN) / UNIT)
CHANCES = ODDS / (1 + ODDS)

_FACTOR_UNIT = 8
_LARGEST_CHANGE = 255
_MOST_FITTED = 100_000


class Logistic:
    """Its factors are the usual ones plus stored changes. Features are (features, cases)."""

    def __init__(self, odds: int, usual: Integers) -> None:
        """`odds` is the place in ODDS at which the features are all zero."""
        self._odds, self._usual, self._changes = odds, usual, np.zeros_like(usual)

    def chances(self, features: Integers) -> Floats:
        shift = (self._usual + self._changes) @ features + _FACTOR_UNIT // 2
        chances: Floats = CHANCES.take(self._odds + shift // _FACTOR_UNIT, mode="clip")
        return chances

    def code_factors(self, stream: Stream) -> None:
        if stream.flag(self._changes.any(), "own factors", 0.3):
            changes = [stream.signed(change, "factor") for change in self._changes.tolist()]
            require(max(map(abs, changes)) <= _LARGEST_CHANGE, "a factor is too large")
            self._changes = np.array(changes)

    def fit(self, features: Integers, outcomes: Flags) -> None:
        """A factor changes only where that saves more than it costs. No reader repeats this."""
        stride = 1 + len(outcomes) // _MOST_FITTED
        features, outcomes = np.ascontiguousarray(features[:, ::stride]), outcomes[::stride]

        def bits() -> float:
            chances = self.chances(features)
            return float(-stride * np.log2(np.where(outcomes, chances, 1 - chances)).sum())

        as_usual = bits()
        self._changes = _rounded(*self._by_newton(features, outcomes, stride))
        if bits() + _price(self._changes) >= as_usual:
            self._changes = np.zeros_like(self._usual)

    def _by_newton(self, features: Integers, outcomes: Flags, stride: int) -> tuple[Floats, Floats]:
        """The best changes, and the curvature of the loss there."""
        x = features * (np.log(2) / UNIT / _FACTOR_UNIT)
        start = (self._odds - EVEN) * np.log(2) / UNIT + self._usual @ x
        changes, ridge = np.zeros(len(x)), 0.01 * np.eye(len(x))
        for _ in range(8):
            chances = expit(start + changes @ x)
            curvature = stride * (x * (chances * (1 - chances))) @ x.T + ridge
            slope = stride * (x @ (outcomes - chances)) - ridge @ changes
            step = np.linalg.solve(curvature, slope)
            changes += step / max(1, np.abs(step).max() / 8)
            if np.abs(step).max() < 0.3:
                break
        return changes, curvature


def _rounded(best: Floats, curvature: Floats) -> Integers:
    def bits(changes: Integers) -> float:
        miss = changes - best
        return float(miss @ curvature @ miss / 2 / np.log(2) + _price(changes))

    changes, steps = best.round().astype(np.int64), np.eye(len(best), dtype=np.int64)
    while True:
        near = min([*(changes + steps), *(changes - steps), *(changes * (1 - steps))], key=bits)
        if bits(near) >= bits(changes):
            return changes
        changes = near


def _price(changes: Integers) -> float:
    """About the bits that it takes to store them."""
    return float(np.where(changes, 3 + 2 * np.log2(np.abs(changes).clip(1)), 1).sum())
