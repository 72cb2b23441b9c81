"""The temperature that minimizes log loss, for every member at once."""

import torch
from torch import Tensor

# With a lower floor, a barely trained network that happens to get a few validation rows all
# right would have a calibrated loss near 0, and early stopping would keep it.
LOWEST, HIGHEST = 0.25, 100.0
_MOST_ROUNDS = 50
_TOLERANCE = 1e-3  # of a Newton step; the error that is left is about its square


def best_temperature(margins: Tensor) -> Tensor:
    """(k,) temperatures, from logits minus the true class's logit, (k, classes, rows).

    The loss is convex in β = 1/T, so Newton's method finds the minimum. Steps that leave the
    bracket known so far are replaced by bisection.
    """
    beta = torch.ones(len(margins), device=margins.device)
    # The first bracket is wider than the bounds, so that a step may land exactly on one.
    low, high = beta * (0.5 / HIGHEST), beta * (2 / LOWEST)
    searching = torch.ones_like(beta, dtype=torch.bool)
    for _ in range(_MOST_ROUNDS):
        probabilities = (margins * beta[:, None, None]).softmax(1)
        mean = (probabilities * margins).sum(1, keepdim=True)
        slope = mean.mean((1, 2))
        curvature = (margins - mean).square_().mul_(probabilities).sum(1).mean(1)
        low, high = low.where(slope > 0, beta), high.where(slope < 0, beta)
        newton = (beta - slope / curvature).clamp_(1 / HIGHEST, 1 / LOWEST)
        inside = (newton > low) & (newton < high) | (newton == beta)
        proposal = newton.where(inside, (low * high).sqrt_().clamp_(1 / HIGHEST, 1 / LOWEST))
        moved = (proposal - beta).abs_() > _TOLERANCE * beta
        # A member that has converged stays put, so that its answer is the same in any pack.
        beta = proposal.where(searching, beta)
        searching &= moved
        if not searching.any():
            break
    return 1 / beta
