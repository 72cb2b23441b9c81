"""Train weights on a coarse grid, under a penalty for the bits that they will take."""

import torch
from torch import Tensor

from justright.engine.compression.survivors import Survivors, short
from justright.engine.layout import Parameters
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.regularizers.base import Hooks

_LEVELS = 32  # on each side of zero. Larger weights cost as much as the last
_PRESENCE_BITS = 5  # a weight's sign and place, which a zero does not need
_STEPS_PER_COUNT = 50


class EntropyPenalty(Hooks):
    """Round each weight to its layer's grid, and pass the gradient straight through.

    The loss gains `nats_per_bit` times the code length, taken as linear between grid points.
    `coarseness` is the grid's step, as a share of the layer's typical weight.
    """

    def __init__(self, pack: Pack, coarseness: float, nats_per_bit: float) -> None:
        super().__init__(pack)
        self._survivors = Survivors.of(pack)
        self._step = short(self._survivors.typical_size() * coarseness)
        self._nats_per_bit = nats_per_bit
        self._rounded = torch.zeros_like(self.weights)
        self._slopes = pack.tensor("entropy.slopes", lambda: self._count_slopes()[None])[0]

    def _in_steps(self, weights: Tensor) -> Tensor:
        return weights[0].index_select(0, self._survivors.places).div_(self._step)

    def _round(self, weights: Tensor) -> Tensor:
        rounded = self._in_steps(weights).round_().mul_(self._step)
        self._rounded[0].index_copy_(0, self._survivors.places, rounded)
        return self._rounded

    def _cells(self, sizes: Tensor) -> Tensor:
        """Places in a table of (layers, levels)."""
        return sizes.long().clamp_(0, _LEVELS - 1).add_(self._survivors.layers, alpha=_LEVELS)

    def _count_slopes(self) -> Tensor:
        """The bits that a weight adds by moving one level away from zero."""
        cells = self._cells(self._in_steps(self.weights).abs_().round_())
        counts = torch.bincount(cells, minlength=self._survivors.layer_count * _LEVELS)
        counts = counts.view(-1, _LEVELS) + 1.0
        bits = (counts.sum(1, keepdim=True) / counts).log2_().add_(_PRESENCE_BITS)
        bits[:, 0] = 0
        return bits.diff(append=bits[:, -1:]).clamp_(min=0).flatten()

    def perturb_weights(self, weights: Tensor, step: Step) -> Tensor:
        return self._round(weights)

    def before_update_(self, gradient: Tensor, step: Step) -> None:
        if step.index % _STEPS_PER_COUNT == 0:
            self._slopes.copy_(self._count_slopes())
        levels = self._in_steps(self.weights)
        slopes = self._slopes.index_select(0, self._cells(levels.abs()))
        pull = slopes.mul_(levels.sign_()).div_(self._step)
        gradient[0].index_add_(0, self._survivors.places, pull, alpha=self._nats_per_bit)

    def end_epoch(self, parameters: Parameters) -> Parameters:
        return parameters._replace(weights=self._round(parameters.weights).clone())
