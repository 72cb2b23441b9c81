import numpy as np
import pytest

from justright.curve import Point
from justright.store.downsampling import downsample


def a_curve(length):
    epochs = np.arange(1, length + 1)
    noise = np.random.default_rng(0).normal(0, 0.01, (3, length))
    curve = {name: [None] * length for name in Point.model_fields}
    curve["epoch"] = epochs.tolist()
    for name, wobble in zip(("train_loss", "val_loss", "val_error"), noise, strict=True):
        curve[name] = (epochs**-0.2 + wobble).tolist()
    curve["best_epoch"][-1] = length // 3
    curve["lowest_loss_epoch"][-1] = length // 3 + 1
    curve["lowest_error_epoch"][-1] = length // 3 + 2
    return curve


@pytest.mark.parametrize(("length", "max_points"), [(100_000, 100), (1000, 500), (1000, 999)])
def test_spikes_markers_and_ends_are_kept(length, max_points):
    curve = a_curve(length)
    up, down = length * 7 // 10 + 1, length * 9 // 10
    curve["val_loss"][up - 1] += 5
    curve["train_loss"][down - 1] -= 0.2

    thin = downsample(curve, max_points)

    best = length // 3
    assert {1, best, best + 1, best + 2, up, down, length} <= set(thin["epoch"])
    assert thin["epoch"] == sorted(set(thin["epoch"]))
    assert 0.9 * max_points <= len(thin["epoch"]) <= max_points
    assert thin["val_loss"] == [curve["val_loss"][epoch - 1] for epoch in thin["epoch"]]


@pytest.mark.parametrize("max_points", range(1, 8))
def test_smallest_budget_still_holds_the_best_epoch(max_points):
    epochs = downsample(a_curve(30), max_points)["epoch"]
    assert 10 in epochs
    assert len(epochs) <= max_points
