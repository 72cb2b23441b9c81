"""The populations that more than one lesson draws from."""

import numpy as np

from justright.data.arrays import Rows, TrainingData
from justright.lessons.lab import Array, Lab

_INPUTS = 10

CHANCE = 0.5
CLEARLY_LEARNT = 0.45  # an error that luck does not give on thousands of rows


def flip(labels: Array, chance: float, rng: np.random.Generator) -> Array:
    """Boolean labels, each flipped with this chance. At one half they are coin tosses."""
    flipped: Array = labels ^ (rng.random(len(labels)) < chance)
    return flipped


def same_sign(
    rng: np.random.Generator, rows: int, label_noise: float, inputs: int = _INPUTS
) -> Rows:
    """The class says whether the first two inputs have the same sign. The rest only distract."""
    x = rng.standard_normal((rows, inputs), dtype=np.float32)
    return Rows(x, flip(x[:, 0] * x[:, 1] > 0, label_noise, rng).astype(np.int64))


def same_sign_data(
    lab: Lab, rows: int, label_noise: float, unseen_rows: int, inputs: int = _INPUTS
) -> TrainingData:
    return TrainingData(
        same_sign(lab.rng("train"), rows, label_noise, inputs),
        same_sign(lab.rng("validation"), unseen_rows, label_noise, inputs),
        classes=2,
    )


def standardized(x: Array) -> Array:
    scaled: Array = (x - x.mean(0)) / x.std(0)
    return scaled


def least_squares_data(x: Array, y: Array) -> TrainingData:
    """For lessons about the weights themselves, which hold out no rows."""
    rows = Rows(x.astype(np.float32), y.astype(np.float32)[:, None])
    return TrainingData(rows, rows, classes=0)


def curvature(x: Array) -> float:
    """The steepest of ½·MSE, bias included. Gradient descent is safe at a rate of 1 over this."""
    return float(np.linalg.norm(with_ones(x), 2) ** 2 / len(x))


def with_ones(x: Array) -> Array:
    """A bias is the weight of an input that is always 1."""
    return np.column_stack([x, np.ones(len(x))])
