"""Which of the pool's rows a bound counts. Neither a label nor a job's seed has a say."""

from dataclasses import dataclass

import numpy as np

from justright.certify.sizes import Sizes
from justright.data.splitting import Integers


@dataclass(frozen=True)
class Sample:
    """Places in the pool."""

    counted: Integers  # one random row of each of the bound's units
    repeats: Integers  # the other rows of those units
    watched: Integers
    learnt: Integers

    @property
    def outside(self) -> Integers:
        return np.concatenate([self.watched, self.learnt])


def draw_sample(units: Integers, sizes: Sizes) -> Sample:
    """`units` counts from 0. A unit's chance does not depend on how many rows it has."""
    rng = np.random.default_rng(0)
    ranks = rng.permutation(units.max() + 1)[units]
    order = np.lexsort((rng.random(len(units)), ranks))
    ranks = ranks[order]
    bound, watched, learnt = np.split(
        order, np.searchsorted(ranks, [sizes.bound, sizes.bound + sizes.watched])
    )
    is_first = np.diff(ranks[: len(bound)], prepend=-1) > 0
    return Sample(bound[is_first], bound[~is_first], watched, learnt)
