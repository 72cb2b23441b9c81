"""A cap on the length of each unit's incoming weights."""

from torch.linalg import vector_norm

from justright.engine.layout import unflatten
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.regularizers.base import Regularizer
from justright.spec import regularizers as specs


class MaxNorm(Regularizer[specs.MaxNorm]):
    """w ← w·min(1, limit/‖w‖) for each unit, after each step."""

    spec = specs.MaxNorm

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self._limit = self.column(lambda s: s.limit)[:, None]
        layers = unflatten(self.weights, pack.network.layout.weights)
        # (k, units, inputs). A cap would erase what a pretrained backbone knows in one step.
        self._layers = [layers[name].flatten(2) for name in pack.network.fresh_weights()]

    def after_update_(self, step: Step) -> None:
        for layer in self._layers:
            layer.mul_((self._limit / vector_norm(layer, dim=2, keepdim=True)).clamp_(max=1))
