"""Which of the pool's rows a bound counts. Neither a label nor a job's seed has a say."""

from dataclasses import dataclass

import numpy as np

from justright.analysis.bounds import FEWEST_MAURER_ROWS
from justright.data.splitting import Integers
from justright.spec.certify import CertifyJob

FEWEST_UNITS = 2 * FEWEST_MAURER_ROWS

_WATCHED_SHARE, _MOST_WATCHED = 0.15, 2000
_ASIDE_SHARE, _FEWEST_ASIDE, _MOST_ASIDE = 0.1, 20, 1000


@dataclass(frozen=True)
class Sizes:
    """In units."""

    bound: int
    watched: int = 0  # outside the bound: they draw the curves, pick the epoch and calibrate
    learnt: int = 0  # outside the bound: a learnt prior trains on them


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


def sizes_for(spec: CertifyJob, units: int) -> Sizes:
    if spec.is_data_free:
        aside = min(max(round(_ASIDE_SHARE * units), _FEWEST_ASIDE), _MOST_ASIDE, units // 2)
        return Sizes(units - aside, aside)
    bound = max(round(spec.bound_share * units), FEWEST_MAURER_ROWS)
    outside = max(units - bound, FEWEST_MAURER_ROWS)
    watched = min(round(_WATCHED_SHARE * outside), _MOST_WATCHED)
    return Sizes(units - outside, watched, outside - watched)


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
