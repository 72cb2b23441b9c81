"""Gradual pruning, across all layers at once."""

import torch
from torch import Tensor

from justright.engine.layout import unflatten
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.regularizers.base import Hooks

_CUTS = 24
_PRUNING_SHARE = 0.65  # of the steps. The rest only recover
# Roughly what the file spends on a weight's value, and on a unit that is alive.
_VALUE_BITS, _UNIT_BITS = 3, 12


class GradualPruning(Hooks):
    """Cut down to `keep` weights, quickly at first (Zhu and Gupta 2017). Zeros stay zero.

    The first to go are those that save the most bits for the least loss. The loss is taken as
    w²·E[g²], a magnitude that, unlike |w|, compares across layers and is 0 behind a dead unit.
    """

    def __init__(self, pack: Pack, keep: int) -> None:
        super().__init__(pack)
        initial = pack.state["initial_weights"]
        self._mask = pack.tensor("pruning.kept", lambda: (initial != 0).float())
        start = int(initial.count_nonzero())
        steps = pack.members[0].spec.training.max_epochs * pack.feed.steps_per_epoch
        ratio = max(start / keep, 1)
        self._counts = {
            int(_PRUNING_SHARE * steps * cut / _CUTS): int(keep * ratio ** ((1 - cut / _CUTS) ** 2))
            for cut in range(1, _CUTS + 1)
        }

    def after_update_(self, step: Step) -> None:
        if step.index in self._counts:
            self._cut_(self._counts[step.index])
        self.weights.mul_(self._mask)

    def _cut_(self, keep: int) -> None:
        worth = self.weights.square().mul_(self.pack.parameters("adam.square").weights)
        shapes = self.pack.network.layout.weights
        layers = unflatten(worth, shapes).values(), unflatten(self._mask, shapes).values()
        for layer, mask in zip(*layers, strict=True):
            layer[0].flatten(1).div_(_bits(mask[0].flatten(1)))
        alive = self._mask[0].nonzero()[:, 0]
        if len(alive) > keep:
            least = torch.topk(worth[0, alive], len(alive) - keep, largest=False, sorted=False)
            self._mask[0, alive[least.indices]] = 0


def _bits(mask: Tensor) -> Tensor:
    """What each weight of (units, inputs) costs: more where its row and column are nearly empty."""
    in_row, in_column = mask.sum(1, keepdim=True), mask.sum(0, keepdim=True)
    chance = (in_row * in_column / mask.sum().clamp(min=1)).clamp_(1e-4, 0.5)
    return (1 / chance - 1).log2_().add_(_VALUE_BITS + _UNIT_BITS / in_row.clamp(min=1))
