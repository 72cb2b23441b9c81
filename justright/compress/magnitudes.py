"""Code the sizes of a tensor's weights, once their places and signs are known."""

from dataclasses import dataclass, replace
from itertools import accumulate
from math import gcd, ldexp

import numpy as np
from numpy.typing import NDArray

from justright.compress.adaptive import code_falling
from justright.compress.stream import Flags, Stream, Writer, require

Sizes = NDArray[np.float32]

_WAYS = _GRID, _TABLES, _FLOATS = range(3)
_MOST_LEVELS = 4096
_MANTISSA_BITS = 23
_TINIEST = 149  # every float32 is a multiple of 2 to the minus this


@dataclass
class Magnitudes:
    """It remembers the last step, which the next tensor's is usually near."""

    step: float = 2.0**-4

    def code(self, stream: Stream, sizes: Sizes, is_negative: Flags) -> Sizes:
        if not len(sizes):
            return sizes
        way = self._cheapest(stream, sizes, is_negative) if isinstance(stream, Writer) else 0
        return self._code(stream, way, sizes, is_negative)

    def _cheapest(self, writer: Writer, sizes: Sizes, is_negative: Flags) -> int:
        levels = np.unique(sizes)
        if len(levels) > _MOST_LEVELS or not np.isfinite(levels).all():
            return _FLOATS

        def bits(way: int) -> int:
            replace(self)._code(trial := writer.trial(), way, sizes, is_negative)
            return trial.length

        fits_grid = float(levels[-1]) / _common_step(levels) <= _MOST_LEVELS
        ways = [_GRID if fits_grid else _FLOATS]
        if len(levels) <= max(64, len(sizes) // 4):
            ways.append(_TABLES)
        return min(ways, key=bits)

    def _code(self, stream: Stream, way: int, sizes: Sizes, is_negative: Flags) -> Sizes:
        if (way := stream.choice(way, len(_WAYS), "magnitudes")) == _FLOATS:
            return _as_floats(stream, sizes)
        step = _common_step(np.unique(sizes)) if stream.writes else 0.0
        if not stream.flag(step == self.step, "same step", 0.3):
            self.step = stream.real(step, "step", self.step)
        require(self.step > 0, "a step is not positive")
        if way == _GRID:
            return _on_grid(stream, sizes, self.step)
        coded = np.empty_like(sizes)
        for side in filter(np.any, (is_negative, ~is_negative)):
            coded[side] = _in_table(stream, sizes[side], self.step)
        return coded


def _on_grid(stream: Stream, sizes: Sizes, step: float) -> Sizes:
    """Small multiples of the step."""
    multiples = (sizes.astype(np.float64) / step).astype(np.int32)
    least = 1 + stream.number(int(multiples.min()) - 1, "least")
    span = 1 + stream.number(int(multiples.max()) - least, "span", 2)
    require(least + span <= _MOST_LEVELS + 1, "a grid has too many levels")
    above = code_falling(stream, multiples - multiples.min(), span)
    return ((above + least) * step).astype(np.float32)


def _in_table(stream: Stream, sizes: Sizes, step: float) -> Sizes:
    """A few multiples of the step, which are listed."""
    levels = np.unique(sizes)
    count = 1 + stream.number(len(levels) - 1, "levels", 3)
    require(count <= _MOST_LEVELS, "a table has too many levels")
    multiples = [int(level / step) for level in levels.tolist()] if stream.writes else [0] * count
    gaps = [after - before - 1 for before, after in zip([0, *multiples], multiples, strict=False)]
    usual = stream.number(sorted(gaps)[count // 2].bit_length(), "usual gap", 2)
    require(usual <= 2 * _TINIEST, "a table's levels are too far apart")
    stored = accumulate(1 + stream.number(gap, ("gap", usual), usual) for gap in gaps)
    table = np.array([multiple * step for multiple in stored], np.float32)
    return table[code_falling(stream, np.searchsorted(levels, sizes), count)]


def _as_floats(stream: Stream, sizes: Sizes) -> Sizes:
    """Only their exponents have a pattern."""
    exponents, mantissas = np.divmod(sizes.view(np.int32), 2**_MANTISSA_BITS)
    top = stream.below(int(exponents.max()), 256)
    span = 1 + stream.number(top - int(exponents.min()), "exponents", 3)
    require(span <= top + 1, "an exponent is out of range")
    exponents = top - code_falling(stream, exponents.max() - exponents, span)
    bits = exponents << _MANTISSA_BITS | stream.fixed(mantissas, _MANTISSA_BITS)
    return bits.astype(np.int32).view(np.float32)


def _common_step(levels: Sizes) -> float:
    return ldexp(gcd(*(int(ldexp(level, _TINIEST)) for level in levels.tolist())), -_TINIEST)
