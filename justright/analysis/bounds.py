"""Upper bounds on the population's loss, which hold with probability 1 − δ over the sample.

`complexity` is in nats: ln(1/P(h)) under a prior that never saw the sample and sums to at most 1.
"""

from math import exp, log, log1p, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainccinv

FEWEST_MAURER_ROWS = 8


def linear_bound(
    loss: float, complexity: float, rows: int, delta: float, lam: float = 5, max_loss: float = 1
) -> float:
    """McAllester's (L̂ + λ·Lmax·(C + ln(1/δ))/N) / (1 − 1/(2λ)). It may exceed Lmax."""
    if lam <= 0.5:
        raise ValueError(f"The bound needs λ > 1/2, not {lam}")
    return (loss + lam * max_loss * _cost_per_row(complexity, rows, delta)) / (1 - 1 / (2 * lam))


def best_linear_bound(loss: float, complexity: float, rows: int, delta: float) -> float:
    """`linear_bound` at its best λ, which is free to choose for a discrete prior only."""
    cost = _cost_per_row(complexity, rows, delta)
    return loss + cost + sqrt(cost**2 + 2 * loss * cost)


def kl_bound(loss: float, complexity: float, rows: int, delta: float) -> float:
    """The tighter form, for a discrete prior and a loss in [0, 1]."""
    return kl_inverse(loss, _cost_per_row(complexity, rows, delta))


def clopper_pearson(errors: int, rows: int, delta: float, complexity: float = 0) -> float:
    """The error rate at which so few errors have a chance of δ·exp(−complexity)."""
    if errors >= rows:
        return 1.0
    return float(betainccinv(errors + 1, rows - errors, delta * exp(-complexity)))


def bits_in_nats(bits: float) -> float:
    """The complexity of a word of a code in which no word starts another."""
    return bits * log(2)


def maurer_cost(rows: int) -> float:
    """With this and KL(Q‖P) as its complexity, `kl_bound` holds for every posterior Q at once."""
    if rows < FEWEST_MAURER_ROWS:
        raise ValueError(f"Maurer's bound needs {FEWEST_MAURER_ROWS} rows, not {rows}")
    return log(2 * sqrt(rows))


def gaussian_kl(
    mean: ArrayLike, deviation: ArrayLike, prior_mean: ArrayLike, prior_deviation: ArrayLike
) -> float:
    """KL(Q‖P) of independent Gaussians."""
    ratio = np.divide(deviation, prior_deviation, dtype=np.float64)
    shift = np.subtract(mean, prior_mean, dtype=np.float64) / prior_deviation
    return float(np.sum((ratio**2 - 1 + shift**2) / 2 - np.log(ratio)))


def kl_inverse(observed: float, budget: float) -> float:
    """The largest p with kl(observed ‖ p) ≤ budget, from above so that it stays a bound."""
    if budget <= 0:
        return observed
    low, high = observed, 1.0
    while low < (middle := (low + high) / 2) < high:
        if _binary_kl(observed, middle) <= budget:
            low = middle
        else:
            high = middle
    return high


def _binary_kl(q: float, p: float) -> float:
    """For 0 ≤ q < p < 1."""
    ones = q * log(q / p) if q > 0 else 0.0
    return ones + (1 - q) * (log1p(-q) - log1p(-p))


def _cost_per_row(complexity: float, rows: int, delta: float) -> float:
    return (complexity - log(delta)) / rows
