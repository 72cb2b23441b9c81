"""The figures of an epoch, for every member at once. Each is a (k,) tensor."""

from math import ceil

import torch
from torch import Tensor
from torch.linalg import vector_norm

from justright.engine.temperature import best_temperature

Figures = dict[str, Tensor]

_COVERAGE = 0.9


def _margins(logits: Tensor, y: Tensor) -> Tensor:
    return logits - logits.gather(1, y.expand(len(logits), 1, -1))


def _log_loss(margins: Tensor) -> Tensor:
    return margins.logsumexp(1).mean(1)


def _error(logits: Tensor, y: Tensor) -> Tensor:
    return (logits.max(1).indices != y).float().mean(1)


def classification_figures(
    train: Tensor, train_y: Tensor, validation: Tensor, validation_y: Tensor
) -> Figures:
    """From logits (k, classes, rows) and labels (rows,)."""
    margins = _margins(validation, validation_y)
    loss, error = _log_loss(margins), _error(validation, validation_y)
    temperature = best_temperature(margins)
    return {
        "train_loss": _log_loss(_margins(train, train_y)),
        "train_error": _error(train, train_y),
        "val_loss": loss,
        "val_error": error,
        "overconfidence_gap": validation.softmax(1).amax(1).mean(1) - (1 - error),
        "calibrated_loss": _log_loss(margins / temperature[:, None, None]).minimum(loss),
        "temperature": temperature,
    }


def regression_figures(
    train: Tensor, train_y: Tensor, validation: Tensor, validation_y: Tensor, scale: float
) -> Figures:
    """From outputs (k, targets, rows) and targets (rows, targets), both standardized."""
    misses = {"train": (train - train_y.T).abs_(), "val": (validation - validation_y.T).abs_()}
    figures = {}
    for split, miss in misses.items():
        # In float64, where a target's units cannot overflow.
        figures[f"{split}_loss"] = miss.square().mean((1, 2)).sqrt().double() * scale
        figures[f"{split}_error"] = miss.mean((1, 2)).double() * scale
    half_width = misses["train"].kthvalue(ceil(_COVERAGE * len(train_y)), 2, keepdim=True).values
    figures["overconfidence_gap"] = _COVERAGE - (misses["val"] <= half_width).float().mean((1, 2))
    figures["calibrated_loss"] = figures["val_loss"]
    return figures


def weight_figures(weights: Tensor, initial: Tensor) -> Figures:
    return {
        "weight_norm": vector_norm(weights, dim=1),
        "distance_from_init": vector_norm(weights - initial, dim=1),
        "zero_share": 1 - torch.count_nonzero(weights, dim=1).double() / weights.shape[1],
    }
