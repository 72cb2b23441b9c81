"""Regularizers that perturb units, weights, inputs or targets, each against its formula."""

import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.linear_model import Ridge

from justright.engine.feed import Batch
from justright.engine.optimizers import Step
from justright.engine.regularizers.registry import build_regularizers
from justright.engine.trainer import Trainer
from tests.engine.helpers import (
    adam,
    assert_same_weights,
    classes,
    fit,
    images,
    plain_loss,
    regression,
    spec,
    train_plainly,
)

DATA = regression()
X, Y = DATA.train.x.astype(float), DATA.train.y[:, 0].astype(float)
AVERAGE_OUT = {"hidden": (), "optimizer": "sgd", "batch_size": 200, "max_epochs": 1500}
AVERAGE_OUT |= {"learning_rate": 0.05, "schedule": "linear"}


def regularizer(settings, data, **options):
    return build_regularizers(Trainer([spec(settings, **options)], data).pack)[0]


def step(index):
    return Step(index, [0.01], None)


def test_dropout_on_least_squares_is_a_weighted_ridge_penalty():
    result = fit(spec({"type": "dropout", "rate": 0.3}, **AVERAGE_OUT), DATA)
    centred = X - X.mean(0)
    penalty = np.diag(0.3 / 0.7 * np.square(X).sum(0))
    expected = np.linalg.solve(centred.T @ centred + penalty, centred.T @ Y)
    np.testing.assert_allclose(result.coefficients, expected, atol=0.015)


def test_input_noise_on_least_squares_is_ridge():
    result = fit(spec({"type": "input_noise", "sigma": 0.6}, **AVERAGE_OUT), DATA)
    expected = Ridge(alpha=0.36 * len(Y)).fit(X, Y).coef_
    np.testing.assert_allclose(result.coefficients, expected, atol=0.015)


def test_dropout_scales_once_so_that_scoring_sees_the_mean_of_training():
    data = classes()
    dropout = regularizer({"type": "dropout", "rate": 0.4}, data, hidden=(16,), batch_size=200)
    network, parameters = dropout.pack.network, dropout.pack.parameters("current")
    x = torch.from_numpy(data.train.x)

    def outputs(index):
        return network.forward(
            parameters, x[None], lambda *at: dropout.hidden_mask(step(index), 200, *at), index
        )[0]

    mean = torch.stack([outputs(index) for index in range(3000)]).mean(0)
    torch.testing.assert_close(mean, network.predict(parameters, x), atol=0.03, rtol=0)


def test_masks_drop_at_the_rate_independently_across_steps_layers_and_units():
    dropout = regularizer({"type": "dropout", "rate": 0.25}, classes())
    masks = np.array(
        [[dropout.hidden_mask(step(i), 32, layer, 16)[0] for layer in (1, 2)] for i in range(1280)]
    )  # (steps, layers, units, rows)
    assert np.unique(masks) == pytest.approx([0, 1 / 0.75])
    np.testing.assert_allclose((masks == 0).mean((0, 3)), 0.25, atol=0.012)
    for axis in range(4):
        moved = np.moveaxis(masks, axis, 0)
        assert abs(np.corrcoef(moved[1:].ravel(), moved[:-1].ravel())[0, 1]) < 0.01


@pytest.mark.parametrize(("masks", "shared"), [("per_batch", True), ("per_example", False)])
def test_rows_share_a_mask_only_when_it_is_per_batch(masks, shared):
    settings = {"type": "dropout", "rate": 0.5, "input_rate": 0.5, "masks": masks}
    dropout, batch = regularizer(settings, classes()), Batch(torch.ones(1, 32, 10), None)
    dropout.perturb_batch_(batch, step(0))
    for mask in (batch.x[0], dropout.hidden_mask(step(0), 32, 1, 16)[0].T):
        assert mask.unique().tolist() == [0, 2]
        assert bool((mask == mask[0]).all()) == shared


def test_weight_noise_is_gaussian_and_only_the_gradient_sees_it():
    data, settings = classes(), {"type": "weight_noise", "sigma": 0.05}
    noise, steps = regularizer(settings, data), iter(range(10**6))
    zeros = torch.zeros_like(noise.weights)
    drawn = torch.cat([noise.perturb_weights(zeros, step(i)) for i in range(3000)])
    assert stats.kstest(drawn[:, 5], "norm", (0, 0.05)).pvalue > 0.01

    def loss_at_noisy_weights(model, x, y):
        pieces = drawn[next(steps)].split([weight.numel() for weight in model.weights])
        noisy = {
            f"layers.{i}.weight": weight + piece.view_as(weight)
            for i, (weight, piece) in enumerate(zip(model.weights, pieces, strict=True))
        }
        return plain_loss(torch.func.functional_call(model, noisy, x), y)

    reference = train_plainly(spec(), data, adam, loss=loss_at_noisy_weights)
    assert_same_weights(fit(spec(settings), data), reference)


def test_label_smoothing_equals_torchs():
    data, run = classes(), spec({"type": "label_smoothing", "amount": 0.2})
    reference = train_plainly(
        run, data, adam, loss=lambda model, x, y: plain_loss(model(x), y, label_smoothing=0.2)
    )
    assert_same_weights(fit(run, data), reference)


def test_mixup_blends_rows_and_targets_alike_by_a_beta_draw():
    mixup, blends = regularizer({"type": "mixup", "alpha": 0.7}, classes()), []
    for index in range(100):
        batch = Batch(torch.eye(32)[None], torch.eye(32)[None])
        mixup.perturb_batch_(batch, step(index))
        torch.testing.assert_close(batch.x, batch.targets.mT)
        torch.testing.assert_close(batch.x.sum(2), torch.ones(1, 32))
        assert (batch.x[0].count_nonzero(1) <= 2).all()
        blends += batch.x[0].diagonal().tolist()
    assert stats.kstest(blends, "beta", (0.7, 0.7)).pvalue > 0.01


def augmented(**settings):
    """An image with no two pixels alike, and 640 augmented copies of it."""
    image = torch.arange(1.0, 2 * 7 * 9 + 1).view(2, 7, 9)
    augment, copies = regularizer({"type": "augment", "shift": 0, **settings}, images()), []
    for index in range(20):
        batch = Batch(image.repeat(1, 32, 1, 1, 1), None)
        augment.perturb_batch_(batch, step(index))
        copies += batch.x[0].numpy().tolist()
    return image.numpy(), np.array(copies)


def test_augment_makes_every_shift_and_mirror_image_and_nothing_else():
    image, copies = augmented(shift=1, flip=True)
    padded = np.pad(image, [(0, 0), (1, 1), (1, 1)], mode="edge")
    shifted = [padded[:, y : y + 7, x : x + 9] for y in range(3) for x in range(3)]
    expected = np.array(shifted + [each[:, :, ::-1] for each in shifted])
    distinct, counts = np.unique(copies, axis=0, return_counts=True)
    np.testing.assert_array_equal(distinct, np.unique(expected, axis=0))
    assert stats.chisquare(counts).pvalue > 0.01


def test_cutout_blanks_one_square_in_every_channel():
    image, copies = augmented(cutout=3)
    holes = copies == 0
    assert (copies == image)[~holes].all()
    np.testing.assert_array_equal(holes[:, 0], holes[:, 1])
    assert set(holes[:, 0].sum((1, 2))) == {4, 6, 9}  # in a corner, on an edge, inside
    assert holes.any(0).all()
