"""Code the sizes of a tensor's weights, once their places and signs are known."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from math import gcd, ldexp

import numpy as np
from numpy.typing import NDArray

from justright.compress.adaptive import code_falling
from justright.compress.stream import Flags, Stream, Writer, require

Sizes = NDArray[np.float32]

_MOST_LEVELS = 4096
_MANTISSA_BITS = 23
_TINIEST = 149  # every float32 is a multiple of 2 to the minus this
_MOST_TRIED = 20_000  # weights


@dataclass
class Magnitudes:
    """It remembers the last step, which the next tensor's is usually near."""

    step: float = 2.0**-4

    def code(self, stream: Stream, sizes: Sizes, is_negative: Flags) -> Sizes:
        if not len(sizes):
            return sizes
        ways = (self._on_grid, self._in_tables, self._as_floats)
        best = 0
        if isinstance(stream, Writer):
            best = self._cheapest(stream, sizes, is_negative, ways)
        return ways[stream.choice(best, len(ways), "magnitudes")](stream, sizes, is_negative)

    def _cheapest(
        self,
        writer: Writer,
        sizes: Sizes,
        is_negative: Flags,
        ways: tuple[Callable[[Stream, Sizes, Flags], Sizes], ...],
    ) -> int:
        levels = np.unique(sizes)
        if len(levels) > _MOST_LEVELS or not np.isfinite(levels).all():
            return 2
        step = _common_step(levels)
        possible = [0] if float(levels[-1]) / step <= _MOST_LEVELS else [2]
        if len(levels) <= max(64, len(sizes) // 4):
            possible.append(1)
        if len(sizes) > _MOST_TRIED and possible == [2, 1]:
            return 1

        def bits(way: int) -> int:
            trial, remembered = writer.trial(), self.step
            trial.choice(way, len(ways), "magnitudes")
            ways[way](trial, sizes, is_negative)
            self.step = remembered
            return trial.length

        return min(possible, key=bits) if len(possible) > 1 else possible[0]

    def _code_step(self, stream: Stream, sizes: Sizes) -> float:
        step = _common_step(np.unique(sizes)) if stream.writes else 0.0
        if not stream.flag(step == self.step, "same step", 0.3):
            self.step = stream.real(step, "step", self.step)
        require(self.step > 0, "a step is not positive")
        return self.step

    def _on_grid(self, stream: Stream, sizes: Sizes, is_negative: Flags) -> Sizes:
        """Small multiples of a step."""
        step = self._code_step(stream, sizes)
        multiples = (sizes.astype(np.float64) / step).astype(np.int32)
        least = 1 + stream.number(int(multiples.min()) - 1, "least")
        span = 1 + stream.number(int(multiples.max()) - least, "span", 2)
        require(least + span <= _MOST_LEVELS + 1, "a grid has too many levels")
        above = code_falling(stream, (multiples - least).clip(0), span)
        return ((above + least) * step).astype(np.float32)

    def _in_tables(self, stream: Stream, sizes: Sizes, is_negative: Flags) -> Sizes:
        """A few multiples of a step, listed for each sign."""
        step, coded = self._code_step(stream, sizes), np.empty_like(sizes)
        for side in (is_negative, ~is_negative):
            if not side.any():
                continue
            levels = np.unique(sizes[side])
            count = 1 + stream.number(len(levels) - 1, "levels", 3)
            require(count <= _MOST_LEVELS, "a table has too many levels")
            multiples = [int(level / step) for level in levels.tolist()]
            gaps = [b - a - 1 for a, b in zip([0, *multiples], multiples, strict=False)]
            gaps = gaps if stream.writes else [0] * count
            usual = stream.number(sorted(gaps)[count // 2].bit_length(), "usual gap", 2)
            require(usual <= 2 * _TINIEST, "a table's levels are too far apart")
            stored = accumulate(1 + stream.number(gap, ("gap", usual), usual) for gap in gaps)
            table = np.array([multiple * step for multiple in stored], np.float32)
            coded[side] = table[code_falling(stream, np.searchsorted(levels, sizes[side]), count)]
        return coded

    def _as_floats(self, stream: Stream, sizes: Sizes, is_negative: Flags) -> Sizes:
        """Only their exponents have a pattern."""
        bits = sizes.view(np.int32)
        exponents = bits >> _MANTISSA_BITS
        top = stream.below(int(exponents.max()), 256)
        span = 1 + stream.number(top - int(exponents.min()), "exponents", 3)
        require(span <= top + 1, "an exponent is out of range")
        exponents = top - code_falling(stream, exponents.max() - exponents, span)
        mantissas = stream.fixed(bits % 2**_MANTISSA_BITS, _MANTISSA_BITS)
        return (exponents << _MANTISSA_BITS | mantissas).astype(np.int32).view(np.float32)


def _common_step(levels: Sizes) -> float:
    return ldexp(gcd(*(int(ldexp(level, _TINIEST)) for level in levels.tolist())), -_TINIEST)
