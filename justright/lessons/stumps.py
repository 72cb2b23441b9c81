"""A learner with finitely many outputs, on a population where each one's true error is known.

A stump compares one input with a threshold. Inputs are uniform over 256 levels, and the label
says whether the first is in its upper half. Stumps are numbered by (direction, input, threshold).
"""

import numpy as np

from justright.data.arrays import Rows
from justright.lessons.lab import Array
from justright.lessons.populations import flip

_INPUTS, _LEVELS = 16, 256
_SHAPE = (2, _INPUTS, _LEVELS - 1)
COUNT = int(np.prod(_SHAPE))


def draw(rng: np.random.Generator, rows: int, label_noise: float) -> Rows:
    x = rng.integers(_LEVELS, size=(rows, _INPUTS), dtype=np.uint8)
    return Rows(x, flip(x[:, 0] >= _LEVELS // 2, label_noise, rng))


def train_errors(rows: Rows) -> Array:
    """Of every stump."""
    cells = rows.x + _LEVELS * np.arange(_INPUTS)
    signs = np.repeat(2.0 * rows.y - 1, _INPUTS)
    surplus = np.bincount(cells.ravel(), signs, _INPUTS * _LEVELS).reshape(_INPUTS, _LEVELS)
    # Saying yes to all misses the negatives. Each row below the threshold then changes sides.
    wrong = np.count_nonzero(~rows.y) + surplus.cumsum(1)[:, :-1]
    errors: Array = np.stack([wrong, len(rows.y) - wrong]).ravel() / len(rows.y)
    return errors


def true_errors(label_noise: float) -> Array:
    """Of every stump, on the whole population."""
    disagree = np.full(_SHAPE[1:], 0.5)
    disagree[0] = np.abs(np.arange(1, _LEVELS) / _LEVELS - 0.5)
    wrong = label_noise + (1 - 2 * label_noise) * disagree
    return np.stack([wrong, 1 - wrong]).ravel()


def best(errors: Array) -> Array:
    """The stumps that tie for the lowest error."""
    return np.flatnonzero(errors == errors.min())


def learn(errors: Array, rng: np.random.Generator) -> int:
    """The learner. Its seed only breaks ties."""
    return int(rng.choice(best(errors)))


def describe(stump: int) -> str:
    direction, column, level = np.unravel_index(stump, _SHAPE)
    return f"x{column + 1}{'>≤'[direction]}{level}"
