"""Other ways to divide the non-test rows: folds, and a share of the training rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from justright.data.arrays import Rows, TrainingData
from justright.spec.runs import RowChoice

Indices = NDArray[np.int64]

# A row that makes up more of the data than this is a common case, not a copy.
_COMMON_SHARE = 0.05


def choose_rows(data: TrainingData, choice: RowChoice) -> tuple[TrainingData, Indices]:
    """The data that a run trains and validates on, and where its validation rows are in the pool.

    The pool is the train rows followed by the validation rows. No seed of a run has a say, so
    that all runs of a job are scored on the same rows.
    """
    train, validation = data.train, data.validation
    held_out = np.arange(len(validation.y)) + len(train.y)
    if choice.folds > 1:
        pool = Rows(
            np.concatenate([train.x, validation.x]), np.concatenate([train.y, validation.y])
        )
        in_fold = _folds(pool, choice.folds) == choice.fold
        held_out = np.flatnonzero(in_fold)
        train, validation = _take(pool, ~in_fold), _take(pool, in_fold)
    if choice.share < 1:
        # One order for every share, so that a larger one contains the smaller ones.
        order = np.random.default_rng(0).permutation(len(train.y))
        train = _take(train, np.sort(order[: max(1, round(choice.share * len(order)))]))
    return replace(data, train=train, validation=validation), held_out


def _take(rows: Rows, which: NDArray[Any]) -> Rows:
    return Rows(rows.x[which], rows.y[which])


def _folds(pool: Rows, folds: int) -> Indices:
    """Each row's fold. Folds are stratified by the target, and copies of a row share one."""
    count = len(pool.y)
    leaders: dict[int, int] = {}
    groups = np.array([leaders.setdefault(hash(x.tobytes()), i) for i, x in enumerate(pool.x)])
    sizes = np.bincount(groups, minlength=count)
    if len(leaders) < folds:
        groups = np.arange(count)
    groups = np.where(sizes[groups] > max(20, _COMMON_SHARE * count), np.arange(count), groups)
    first = np.unique(groups)
    luck = np.random.default_rng(0).random(len(first))
    dealt = first[np.lexsort((luck, pool.y.reshape(count, -1)[first, 0]))]
    fold = np.empty(count, dtype=np.int64)
    fold[dealt] = np.arange(len(dealt)) % folds
    return fold.take(groups)
