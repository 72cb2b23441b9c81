"""Rows on the device, served as batches for a pack."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from torch import Tensor

from justright.data.arrays import Rows, TrainingData
from justright.engine.randomness import generator

_LEAST_SCORED_TRAIN_ROWS = 2048


@dataclass
class Batch:
    """Each member's own copy of its rows, which regularizers may change in place."""

    x: Tensor  # (k, rows, *input_shape), in the precision of the products
    targets: Tensor  # (k, outputs, rows) fp32: class probabilities, or standardized values


@dataclass(frozen=True)
class Split:
    x: Tensor
    y: Tensor


class Feed:
    def __init__(
        self,
        data: TrainingData,
        batch_size: int,
        device: torch.device,
        dtype: torch.dtype,
        teaching: Rows | None = None,
    ) -> None:
        self.device, self.dtype = device, dtype
        self.classes = data.classes
        self.outputs = data.outputs
        train = self._on_device(teaching or data.train)
        self.rows = len(train.y)
        self.batch_size = min(batch_size, self.rows)
        self.steps_per_epoch = ceil(self.rows / self.batch_size)
        self.validation = self._on_device(data.validation)
        self.train_sample = self._on_device(_train_sample(data))
        self._train = Split(train.x.to(dtype), train.y) if train.x.is_floating_point() else train
        self._pixel_mean, self._pixel_scale = (
            torch.tensor(values, device=device).view(-1, 1, 1)
            for values in (data.pixel_mean, data.pixel_scale)
        )

    def _on_device(self, rows: Rows) -> Split:
        x, y = (
            torch.from_numpy(np.require(array, requirements=["C", "W"])).to(self.device)
            for array in (rows.x, rows.y)
        )
        return Split(x, y)

    def standardize(self, x: Tensor) -> Tensor:
        """Images are held as bytes until now; tables come standardized."""
        if x.dtype != torch.uint8:
            return x
        return x.float().sub_(self._pixel_mean).div_(self._pixel_scale)

    def epoch(self, seeds: Sequence[int], epoch: int, skip: int = 0) -> Iterator[Batch]:
        """Every training row once, in an order that only the seed and the epoch decide."""
        distinct = {seed: place for place, seed in enumerate(dict.fromkeys(seeds))}
        orders = np.stack([generator(s, "order", epoch).permutation(self.rows) for s in distinct])
        order_of_member = torch.tensor([distinct[seed] for seed in seeds], device=self.device)
        batches = torch.split(torch.from_numpy(orders).to(self.device), self.batch_size, dim=1)
        for rows in batches[skip:]:
            yield self._gather(rows.index_select(0, order_of_member))

    def _gather(self, rows: Tensor) -> Batch:
        members, count = rows.shape
        flat = rows.view(-1)
        x = self.standardize(self._train.x.index_select(0, flat)).to(self.dtype)
        y = self._train.y.index_select(0, flat)
        if y.ndim == 1:
            targets = torch.zeros(members, self.classes, count, device=self.device)
            targets.scatter_(1, y.view(members, 1, count), 1.0)
        else:
            targets = y.view(members, count, -1).mT
        return Batch(x.view(members, count, *x.shape[1:]), targets)


def _train_sample(data: TrainingData) -> Rows:
    """The training rows that are scored: the same ones for every epoch, member and seed."""
    rows = len(data.train.y)
    count = max(_LEAST_SCORED_TRAIN_ROWS, len(data.validation.y) // 2)
    if rows <= count:
        return data.train
    chosen = np.sort(generator(0, "train sample").choice(rows, count, replace=False))
    return Rows(data.train.x[chosen], data.train.y[chosen])
