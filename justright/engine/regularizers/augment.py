"""Random changes to images that leave their labels as they are."""

import torch
from torch import Tensor

from justright.engine.feed import Batch
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.randomness import Pool, uniform
from justright.engine.regularizers.base import Regularizer
from justright.spec import regularizers as specs

_DRAWS_PER_IMAGE = 5


class Augment(Regularizer[specs.Augment]):
    """Shift with the edge repeated, mirror left to right, and set a square to the mean colour."""

    spec = specs.Augment

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        usual = max(1, round(min(pack.feed.validation.x.shape[2:]) / 16))
        self._shift = self.column(lambda s: usual if s.shift is None else s.shift)
        self._flip_chance = self.column(lambda s: s.flip / 2)
        self._cutout = self.column(lambda s: s.cutout)
        self._pool = Pool(
            lambda index, count: pack.draw("augment", index, uniform, count),
            _DRAWS_PER_IMAGE * pack.feed.batch_size,
        )

    def perturb_batch_(self, batch: Batch, step: Step) -> None:
        x = batch.x
        _, rows, _, height, width = x.shape
        down, across, flip, *hole = self._pool.window(step.index, _DRAWS_PER_IMAGE, rows).unbind(1)
        if any(s.shift != 0 or s.flip for s in self.settings):
            lines, columns = self._sources(down, height), self._sources(across, width)
            columns = columns.flip(2).where((flip < self._flip_chance)[:, :, None], columns)
            pixels = (lines[..., None] * width + columns[:, :, None]).flatten(2)
            flat = x.flatten(3)
            x = flat.gather(3, pixels[:, :, None].expand_as(flat)).view_as(x)
        if any(s.cutout for s in self.settings):
            lines, columns = self._inside_hole(hole[0], height), self._inside_hole(hole[1], width)
            x.masked_fill_(lines[:, :, None, :, None] & columns[:, :, None, None, :], 0)
        batch.x = x

    def _sources(self, drawn: Tensor, size: int) -> Tensor:
        """(k, rows, size): the line of the old image that each line of the new one shows."""
        shift = ((drawn * (2 * self._shift + 1)).floor() - self._shift).long()
        return (torch.arange(size, device=drawn.device) + shift[:, :, None]).clamp_(0, size - 1)

    def _inside_hole(self, drawn: Tensor, size: int) -> Tensor:
        """(k, rows, size). The hole's centre is anywhere, so it may hang over the edge."""
        start = (drawn * size).floor() - (self._cutout / 2).floor()
        offset = torch.arange(size, device=drawn.device) - start[:, :, None]
        return (offset >= 0) & (offset < self._cutout[:, :, None])
