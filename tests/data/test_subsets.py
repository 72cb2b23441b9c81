"""Folds, and shares of the training rows."""

from dataclasses import replace

import numpy as np
import pytest

from justright.data.arrays import Rows, TrainingData
from justright.data.subsets import choose_rows, is_split_at_random
from justright.spec.runs import RowChoice


def numbered(x, y, train_rows):
    x = np.asarray(x, dtype=np.float32)[:, None]
    return TrainingData(
        Rows(x[:train_rows], y[:train_rows]), Rows(x[train_rows:], y[train_rows:]), 2
    )


def folds_of(data, count):
    return [choose_rows(data, RowChoice(folds=count, fold=fold)) for fold in range(count)]


def test_folds_hold_out_each_pooled_row_once_with_the_classes_in_proportion():
    folds = folds_of(numbered(range(100), np.arange(100) // 80, train_rows=70), 5)
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(100))
    for data, held_out in folds:
        assert data.validation.x[:, 0].tolist() == held_out.tolist()
        assert sorted([*data.train.x[:, 0], *held_out]) == list(range(100))
        assert np.bincount(data.validation.y).tolist() == [16, 4]


def test_the_rows_of_a_unit_share_a_fold_whatever_their_labels():
    labels, units = np.random.default_rng(0).integers(2, size=200), np.arange(200) % 50
    for data, _ in folds_of(replace(numbered(units, labels, train_rows=150), units=units), 4):
        assert len(data.validation.y) > 0
        assert not set(data.train.x[:, 0]) & set(data.validation.x[:, 0])


def test_a_larger_share_contains_a_smaller_one_and_keeps_the_validation_rows():
    data = numbered(range(120), np.arange(120) % 2, train_rows=100)
    (small, held_out), (large, _) = (choose_rows(data, RowChoice(share=s)) for s in (0.1, 0.5))
    assert (len(small.train.y), len(large.train.y)) == (10, 50)
    assert set(small.train.x[:, 0]) < set(large.train.x[:, 0])
    assert held_out.tolist() == list(range(100, 120))


def split_of(x, is_validation):
    x, y = x.astype(np.float32), np.arange(len(x)) % 2
    return TrainingData(
        Rows(x[~is_validation], y[~is_validation]), Rows(x[is_validation], y[is_validation]), 2
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_split_by_group_or_by_time_is_told_from_a_random_one(seed):
    rng, row = np.random.default_rng(seed), np.arange(300)
    grouped = rng.normal(size=(60, 8))[row // 5] + rng.normal(0, 0.05, (300, 8))
    drifting = np.c_[row / 30, rng.normal(size=(300, 2))]
    flags, doubled = rng.integers(2, size=(300, 4)), rng.normal(size=(150, 8))[row // 2]
    at_random = rng.random(300) < 0.2
    assert not is_split_at_random(split_of(grouped, row // 5 % 5 == 0))
    assert not is_split_at_random(split_of(drifting, row >= 240))
    assert all(is_split_at_random(split_of(x, at_random)) for x in (grouped, drifting, flags))
    assert is_split_at_random(split_of(doubled, row // 2 % 5 == 0))
