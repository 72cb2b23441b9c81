"""Other ways to divide the non-test rows: folds, and a share of the training rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from justright.data.arrays import Rows, TrainingData
from justright.data.info import DatasetInfo
from justright.spec.runs import RowChoice

Indices = NDArray[np.int64]

_PROBED_ROWS = 200
_MOST_COMPARED_VALUES = 10_000_000


def choose_rows(data: TrainingData, choice: RowChoice) -> tuple[TrainingData, Indices]:
    """The data that a run trains and validates on, and where its validation rows are in the pool.

    The pool is the train rows followed by the validation rows. No seed of a run has a say, so
    that all runs of a job are scored on the same rows.
    """
    held_out = np.arange(len(data.validation.y)) + len(data.train.y)
    if choice.folds > 1:
        y = np.concatenate([data.train.y, data.validation.y])
        held_out = np.flatnonzero(_folds(y, data.units, choice.folds) == choice.fold)
        data = with_held_out(data, held_out)
    train = data.train
    if choice.share < 1:
        # One order for every share, so that a larger one contains the smaller ones.
        order = np.random.default_rng(0).permutation(len(train.y))
        train = _take(train, np.sort(order[: max(1, round(choice.share * len(order)))]))
    return replace(data, train=train), held_out


def with_held_out(data: TrainingData, held_out: Indices) -> TrainingData:
    """Validate on these rows of the pool, and train on all the others."""
    train, validation = data.train, data.validation
    pool = Rows(np.concatenate([train.x, validation.x]), np.concatenate([train.y, validation.y]))
    is_held_out = np.isin(np.arange(len(pool.y)), held_out)
    return replace(data, train=_take(pool, ~is_held_out), validation=_take(pool, is_held_out))


def safe_folds(info: DatasetInfo, data: TrainingData) -> int:
    """The most folds that undo no split. Why a user split the rows so can only be guessed."""
    return 1 if info.split_by == "given" and not is_split_at_random(data) else info.most_folds


def is_split_at_random(data: TrainingData) -> bool:
    """False if validation rows lie clearly farther from the train rows than those from each other.

    That is the mark of a split by group or by time, whose point random folds would undo.
    """
    rng = np.random.default_rng(0)

    def some(x: NDArray[Any], most: int) -> NDArray[Any]:
        chosen = x[rng.permutation(len(x))[:most]]
        return chosen.reshape(len(chosen), -1).astype(np.float64)

    train = some(data.train.x, min(50_000, _MOST_COMPARED_VALUES // data.train.x[0].size + 2))
    within, across = (
        _nearest_other(rows, train)
        for rows in (train[:_PROBED_ROWS], some(data.validation.x, _PROBED_ROWS))
    )
    # Mann and Whitney's statistic, which is a half for a random split.
    farther = (np.mean(across[:, None] > within) + np.mean(across[:, None] >= within)) / 2
    noise = np.sqrt((1 / len(within) + 1 / len(across)) / 12)
    return bool(farther - 0.5 < max(0.1, 3.5 * noise))


def _nearest_other(rows: NDArray[Any], among: NDArray[Any]) -> NDArray[Any]:
    """Squared distances. A row itself and its exact copies, which share a fold, do not count."""
    lengths = np.square(rows).sum(1, keepdims=True)
    squares = np.square(among).sum(1) - 2 * rows @ among.T + lengths
    nearest = squares.min(1, where=squares > 1e-12 * (1 + lengths), initial=np.inf)
    return np.asarray(nearest, np.float32)  # so that equal distances stay equal


def _take(rows: Rows, which: NDArray[Any]) -> Rows:
    return Rows(rows.x[which], rows.y[which])


def _folds(y: NDArray[Any], units: Indices | None, folds: int) -> Indices:
    """Each row's fold. Folds are stratified by the target, and the rows of a unit share one."""
    count = len(y)
    units = np.arange(count) if units is None else units
    first = np.unique(units, return_index=True)[1]
    luck = np.random.default_rng(0).random(len(first))
    dealt = np.lexsort((luck, y.reshape(count, -1)[first, 0]))
    fold = np.empty(len(first), dtype=np.int64)
    fold[dealt] = np.arange(len(first)) % folds
    return fold.take(units)
