"""The noise that a certified model's weights get: standard normal values, for each row its own."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

# (some rows' inputs, width) to (rows, width).
Noise = Callable[[NDArray[Any], int], NDArray[np.float32]]


def stream_noise(seed: int | None = None) -> Noise:
    """Every draw is new, also for a row that comes twice."""
    rng = np.random.Generator(np.random.SFC64(seed))
    return lambda x, width: rng.standard_normal((len(x), width), np.float32)


def keyed_noise(seed: int | None, sample: int = 0) -> Noise:
    """With a seed, the row decides too, so that it gets the same answer alone and among others."""
    if seed is None:
        return stream_noise()

    def of_row(row: NDArray[Any], width: int) -> NDArray[np.float32]:
        digest = sha256(f"{seed} {sample} ".encode() + (row + 0).tobytes())  # + 0 makes -0.0 plain
        return stream_noise(int(digest.hexdigest(), 16))(row[None], width)

    return lambda x, width: np.concatenate([of_row(row, width) for row in x])
