"""Dropout of inputs and of hidden units."""

import torch
from torch import Tensor

from justright.engine.feed import Batch
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.randomness import Pool, uniform
from justright.engine.regularizers.base import Regularizer
from justright.spec import regularizers as specs


class Dropout(Regularizer[specs.Dropout]):
    """Multiply by 0 with probability `rate`, else by 1/(1 − rate). Scoring scales nothing."""

    spec = specs.Dropout

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self._hidden_rates = [s.rate for s in self.settings]
        self._input_rates = [member.spec.dropout_rate(0) for member in pack.members]
        per_batch = [s.masks == "per_batch" for s in self.settings]
        self._per_batch = [place for place, shared in enumerate(per_batch) if shared]
        self._pools: dict[int, Pool] = {}

    def perturb_batch_(self, batch: Batch, step: Step) -> None:
        if any(self._input_rates):
            x = batch.x.flatten(2)
            _, rows, inputs = x.shape
            mask = self._pool(0, inputs, self._input_rates).window(step.index, rows, inputs)
            x.mul_(self._share(mask.mT).mT)

    def hidden_mask(self, step: Step, rows: int, layer: int, units: int) -> Tensor | None:
        if not any(self._hidden_rates):
            return None
        mask = self._pool(layer, units, self._hidden_rates).window(step.index, units, rows)
        return self._share(mask)

    def _pool(self, layer: int, units: int, rates: list[float]) -> Pool:
        def make(index: int, count: int) -> Tensor:
            rate = self.pack.column(rates)
            drawn = self.pack.draw(f"dropout {layer}", index, uniform, count)
            return drawn.ge_(rate).div_(1 - rate).to(self.pack.feed.dtype)

        if layer not in self._pools:
            self._pools[layer] = Pool(make, units * self.pack.feed.batch_size)
        return self._pools[layer]

    def _share(self, mask: Tensor) -> Tensor:
        """Give all rows the first row's mask, for the members that want one for the batch."""
        if not self._per_batch:
            return mask
        if len(self._per_batch) == len(mask):
            return mask[:, :, :1]
        mask = torch.clone(mask)
        mask[self._per_batch] = mask[self._per_batch, :, :1]
        return mask
