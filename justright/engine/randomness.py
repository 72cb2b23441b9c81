"""Random bits keyed by seed, purpose and step: no member's bits depend on its pack."""

import zlib
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Draw = Callable[[np.random.Generator, int], NDArray[Any]]

_STEPS_PER_POOL = 64
# A prime, so that a window slides across units and not only across rows.
_STRIDE = 257


def generator(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    key = np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()), index))
    return np.random.Generator(np.random.SFC64(key))


def uniform(rng: np.random.Generator, count: int) -> NDArray[np.float32]:
    return rng.random(count, dtype=np.float32)


def normal(rng: np.random.Generator, count: int) -> NDArray[np.float32]:
    return rng.standard_normal(count, dtype=np.float32)


class Pool:
    """Random values for each step, as a window that slides over values drawn in bulk.

    Fresh values at every step would cost about as much as the step. Within a window the values
    are independent, and the next step puts each of them in another place. The pool is drawn anew
    every 64 steps.
    """

    def __init__(self, make: Callable[[int, int], Tensor], size: int) -> None:
        """`make(index, count)` gives the index-th pool as (k, count); windows hold up to `size`."""
        self._make = make
        self._count = size + _STRIDE * (_STEPS_PER_POOL - 1)
        self._index = -1
        self._values = torch.empty(0)

    def window(self, step: int, *shape: int) -> Tensor:
        """A read-only (k, *shape) view."""
        index, position = divmod(step, _STEPS_PER_POOL)
        if index != self._index:
            self._index, self._values = index, self._make(index, self._count)
        start = position * _STRIDE
        return self._values[:, start : start + prod(shape)].view(-1, *shape)


def draw_for_members(
    seeds: Sequence[int], purpose: str, index: int, draw: Draw, count: int
) -> Tensor:
    """(k, count) values. Members that share a seed share them, and they are drawn only once."""
    drawn = {seed: draw(generator(seed, purpose, index), count) for seed in set(seeds)}
    return torch.from_numpy(np.stack([drawn[seed] for seed in seeds]))
