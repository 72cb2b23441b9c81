"""Upper bounds on the population's loss, which hold with probability 1 − δ over the sample.

`complexity` is in nats: ln(1/P(h)) under a prior that never saw the sample and sums to at most 1.
"""

from math import log, log1p


def linear_bound(
    loss: float, complexity: float, rows: int, delta: float, lam: float = 5, max_loss: float = 1
) -> float:
    """McAllester's (L̂ + λ·Lmax·(C + ln(1/δ))/N) / (1 − 1/(2λ)). It may exceed Lmax."""
    if lam <= 0.5:
        raise ValueError(f"The bound needs λ > 1/2, not {lam}")
    return (loss + lam * max_loss * _cost_per_row(complexity, rows, delta)) / (1 - 1 / (2 * lam))


def kl_bound(loss: float, complexity: float, rows: int, delta: float) -> float:
    """The tighter form, for a discrete prior and a loss in [0, 1]."""
    return kl_inverse(loss, _cost_per_row(complexity, rows, delta))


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
