"""The range coder's model of tensors: live units, then places and signs, then sizes."""

import numpy as np
from numpy.typing import NDArray

from justright.compress.adaptive import code_adaptively, code_falling, code_flags
from justright.compress.magnitudes import Magnitudes
from justright.compress.pattern import code_pattern, work_for
from justright.compress.stream import FREE_WORK, Flags, Floats, Stream
from justright.compress.walk import Signs

Tensor = NDArray[np.float32]

_WORK_PER_WEIGHT = 4
_PLACES_AT_ONCE = 2**20
_DENSITIES = np.cumprod([1.0, *[0.8] * 63], dtype=np.float64)


class RangedTensors:
    """Tensors must come in the order of the layers: a dead unit is likely dead in the next too."""

    def __init__(self, stream: Stream, read_inputs: Flags) -> None:
        self._stream, self._live = stream, read_inputs
        self._of_vectors, self._of_matrices = Magnitudes(), Magnitudes()

    def code(self, tensor: Tensor) -> Tensor:
        """A vector, or (units, channels, height, width)."""
        if not tensor.size:
            return tensor
        if tensor.ndim == 1:
            is_kept = code_flags(self._stream, tensor != 0, "vector", self._hints(len(tensor)))
            return self._sized(tensor, self._signed(tensor, is_kept), self._of_vectors)
        is_kept = tensor != 0
        hints = self._hints(tensor.shape[1])
        channels = code_flags(self._stream, is_kept.any((0, 2, 3)), "channels", hints)
        self._live = code_flags(self._stream, is_kept.any((1, 2, 3)), "units")
        live, coded = np.ix_(self._live, channels), np.zeros_like(tensor)
        if (block := tensor[live]).size:
            coded[live] = self._sized(block, self._pattern(block), self._of_matrices)
        return coded

    def _hints(self, count: int) -> Flags | None:
        return self._live if len(self._live) == count else None

    def _pattern(self, block: Tensor) -> Signs:
        stream, is_kept = self._stream, block != 0
        stream.spend(block.size)
        if stream.flag(is_kept.all(), "full", 0.2):
            return self._signed(block, np.ones_like(is_kept))
        is_affordable = stream.work + work_for(block.shape) < FREE_WORK // 2
        if stream.flag(is_affordable, "by surroundings", 0.8):
            return code_pattern(stream, np.where(is_kept, np.copysign(1, block), 0).astype(np.int8))
        is_kept = _by_fullness(stream, is_kept.reshape(len(block), -1))
        return self._signed(block, is_kept.reshape(block.shape))

    def _signed(self, tensor: Tensor, is_kept: Flags) -> Signs:
        self._stream.spend(_WORK_PER_WEIGHT * int(np.count_nonzero(is_kept)))
        is_negative, signs = np.signbit(tensor[is_kept]), np.zeros(tensor.shape, np.int8)
        signs[is_kept] = 1 - 2 * code_adaptively(
            self._stream, is_negative.view(np.int8), np.ones(2)
        )
        return signs

    def _sized(self, tensor: Tensor, signs: Signs, magnitudes: Magnitudes) -> Tensor:
        is_kept, coded = signs != 0, np.zeros_like(tensor)
        kept_signs = signs[is_kept]
        sizes = magnitudes.code(self._stream, np.abs(tensor[is_kept]), kept_signs < 0)
        coded[is_kept] = np.copysign(sizes, kept_signs)
        return coded


def _by_fullness(stream: Stream, is_kept: Flags) -> Flags:
    """Quick, for a large matrix: each place's chance follows from its row's and column's share."""
    overall = _code_densities(stream, is_kept.mean().reshape(1))
    rows = _code_densities(stream, is_kept.mean(axis=1)) / overall
    columns = _code_densities(stream, is_kept.mean(axis=0))
    coded, step = np.empty_like(is_kept), 1 + _PLACES_AT_ONCE // len(columns)
    for top in range(0, len(rows), step):
        part = slice(top, top + step)
        chances = np.minimum(rows[part, None] * columns, max(0.9, overall[0] - 0.001))
        coded[part] = stream.bits(is_kept[part].ravel(), chances.ravel()).reshape(chances.shape)
    return coded


def _code_densities(stream: Stream, shares: Floats) -> Floats:
    levels = np.searchsorted(-0.9 * _DENSITIES[:-1], -shares)
    least = stream.below(int(levels.min()), len(_DENSITIES))
    return _DENSITIES[least + code_falling(stream, levels - levels.min(), len(_DENSITIES) - least)]
