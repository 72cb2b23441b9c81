"""Regularizers that set weights to exactly zero."""

import torch
from torch import Tensor

from justright.engine.layout import unflatten
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.regularizers.base import Regularizer
from justright.spec import regularizers as specs


class L1(Regularizer[specs.L1]):
    """λ‖Φ‖₁, by soft thresholding after the step, or by λ·sign(Φ) in the gradient."""

    spec = specs.L1

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self._methods = {s.method for s in self.settings if s.strength}
        self._proximal = self.column(lambda s: s.strength * (s.method == "proximal"))
        self._sign = self.column(lambda s: s.strength * (s.method == "sign"))

    def before_update_(self, gradient: Tensor, step: Step) -> None:
        if "sign" in self._methods:
            gradient.addcmul_(self.weights.sign(), self._sign)

    def after_update_(self, step: Step) -> None:
        if "proximal" in self._methods:
            threshold = step.optimizer.displacement(step, self._proximal)
            pull = torch.minimum(self.weights, threshold)
            self.weights.sub_(pull.clamp_min_(threshold.neg_()))

    def penalty(self, weights: Tensor) -> Tensor:
        return (self._proximal + self._sign) * weights.abs().sum(1, keepdim=True)


class DenseSparseDense(Regularizer[specs.DenseSparseDense]):
    """Hold each layer's smallest weights at zero through a sparse phase."""

    spec = specs.DenseSparseDense

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self._mask = pack.tensor("pruning.mask", lambda: torch.ones_like(self.weights))

    def after_update_(self, step: Step) -> None:
        # On the weights and not the gradient, which momentum would outlast.
        if any(member.phase.sparsity for member in self.pack.members):
            self.weights.mul_(self._mask)

    def begin_phase_(self, place: int) -> None:
        sparsity = self.pack.members[place].phase.sparsity
        shapes = self.pack.network.layout.weights
        layers = unflatten(self.weights, shapes)
        for name, masks in unflatten(self._mask, shapes).items():
            mask, sizes = masks[place].view(-1), layers[name][place].abs().view(-1)
            mask.fill_(1)
            mask[sizes.argsort(stable=True)[: int(sparsity * len(sizes))]] = 0
        self.weights[place].mul_(self._mask[place])
