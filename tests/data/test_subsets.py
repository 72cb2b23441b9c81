"""Folds, and shares of the training rows."""

import numpy as np

from justright.data.arrays import Rows, TrainingData
from justright.data.subsets import choose_rows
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


def test_copies_of_a_row_share_a_fold_whatever_their_labels():
    labels = np.random.default_rng(0).integers(2, size=200)
    for data, _ in folds_of(numbered(np.arange(200) % 50, labels, train_rows=150), 4):
        assert len(data.validation.y) > 0
        assert not set(data.train.x[:, 0]) & set(data.validation.x[:, 0])


def test_no_fold_is_empty_when_there_are_few_different_rows():
    folds = folds_of(numbered(np.arange(12) % 2, np.arange(12) % 2, train_rows=9), 5)
    assert all(len(held_out) for _, held_out in folds)


def test_a_larger_share_contains_a_smaller_one_and_keeps_the_validation_rows():
    data = numbered(range(120), np.arange(120) % 2, train_rows=100)
    (small, held_out), (large, _) = (choose_rows(data, RowChoice(share=s)) for s in (0.1, 0.5))
    assert (len(small.train.y), len(large.train.y)) == (10, 50)
    assert set(small.train.x[:, 0]) < set(large.train.x[:, 0])
    assert held_out.tolist() == list(range(100, 120))
