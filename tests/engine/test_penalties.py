"""Regularizers of the weights, each against a known answer."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import Lasso, Ridge

from justright.curve import EpochDone
from justright.engine.trainer import Trainer
from tests.engine.helpers import (
    adam,
    assert_same_weights,
    classes,
    fit,
    initial_tensors,
    plain_loss,
    regression,
    spec,
    train,
    train_plainly,
)

DATA = regression()
X, Y = DATA.train.x.astype(float), DATA.train.y[:, 0].astype(float)
CONVERGE = {"hidden": (), "batch_size": 200, "max_epochs": 400}
every_optimizer = pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "sgd", "learning_rate": 0.3},
        {"optimizer": "sgd", "learning_rate": 0.1, "momentum": 0.8},
        {"optimizer": "adam", "learning_rate": 0.05, "schedule": "cosine"},
    ],
    ids=["sgd", "momentum", "adam"],
)


@every_optimizer
def test_l2_reaches_the_ridge_solution(options):
    result = fit(spec({"type": "l2", "strength": 80}, **CONVERGE, **options), DATA)
    ridge = Ridge(alpha=80).fit(X, Y)
    np.testing.assert_allclose(result.coefficients, ridge.coef_, atol=1e-4)
    assert result.tensors["layers.0.bias"].item() == pytest.approx(ridge.intercept_, abs=1e-4)


def test_l2_equals_torchs_weight_decay_of_strength_over_rows():
    data, run = classes(), spec({"type": "l2", "strength": 4})

    def decaying(model):
        groups = [{"params": model.weights, "weight_decay": 4 / 200}, {"params": model.biases}]
        return torch.optim.Adam(groups, lr=0.01)

    assert_same_weights(fit(run, data), train_plainly(run, data, decaying))


@pytest.mark.parametrize("momentum", [0, 0.8])
@pytest.mark.parametrize("every", [3, 1000])
def test_periodic_l2_matches_the_per_step_form(momentum, every):
    options = {"hidden": (), "optimizer": "sgd", "momentum": momentum, "max_epochs": 400}
    options |= {"learning_rate": 0.004 * (1 - momentum), "batch_size": 25}
    plain, per_step, periodic = (
        fit(spec({"type": "l2", "strength": strength, "every": n}, **options), DATA).coefficients
        for strength, n in [(0, 1), (80, 1), (80, every)]
    )
    assert np.linalg.norm(periodic - per_step) < 0.05 * np.linalg.norm(plain - per_step)


def test_periodic_l2_still_shrinks_where_float32_loses_the_step():
    data = regression(rows=100)
    data.train.x[:, 0] = 0  # so only the penalty moves the first weight
    start = {"layers.0.weight": torch.ones(1, 6), "layers.0.bias": torch.zeros(1)}
    options = {"hidden": (), "optimizer": "sgd", "batch_size": 1, "max_epochs": 20}
    runs = [spec({"type": "l2", "strength": 1e-4, "every": n}, **options) for n in (1, 2, 50)]
    results = train(runs, data, initial=start, stops_early=False)  # ηλ/N is 1e-8, 2,000 times
    per_step, *periodic = (1 - float(result.coefficients[0]) for result in results)
    assert per_step == 0
    assert periodic == pytest.approx([2e-5, 2e-5], rel=0.02)


def test_weight_decay_equals_adamw():
    data, run = classes(), spec({"type": "weight_decay", "strength": 0.7})

    def adamw(model):
        groups = [{"params": model.weights}, {"params": model.biases, "weight_decay": 0}]
        return torch.optim.AdamW(groups, lr=0.01, weight_decay=0.7)

    assert_same_weights(fit(run, data), train_plainly(run, data, adamw))


@every_optimizer
def test_shrink_to_init_reaches_its_closed_form(options):
    start = np.linspace(-1, 1, 6, dtype=np.float32)
    initial = {"layers.0.weight": torch.from_numpy(start)[None], "layers.0.bias": torch.zeros(1)}
    run = spec({"type": "shrink_to_init", "strength": 150}, **CONVERGE, **options)
    result = fit(run, DATA, initial=initial)
    expected = start + Ridge(alpha=150).fit(X, Y - X @ start).coef_
    np.testing.assert_allclose(result.coefficients, expected, atol=1e-4)
    penalty = 150 / (2 * 200) * np.square(expected - start).sum()
    assert result.points[-1].penalty == pytest.approx(penalty, 1e-3)


@every_optimizer
def test_l1_reaches_the_lasso_solution_zeros_included(options):
    result = fit(spec({"type": "l1", "strength": 0.1}, **CONVERGE, **options), DATA)
    lasso, weights = Lasso(alpha=0.1, tol=1e-10).fit(X, Y), result.coefficients
    np.testing.assert_allclose(weights, lasso.coef_, atol=1e-3)
    assert 0 < (weights == 0).sum() < 6
    np.testing.assert_array_equal(weights == 0, lasso.coef_ == 0)
    gradient = X.T @ (X @ weights + result.tensors["layers.0.bias"].item() - Y) / len(Y)
    assert (np.abs(gradient[weights == 0]) < 0.1).all()


def test_the_sign_step_nears_the_lasso_but_gives_no_exact_zeros():
    sign = {"type": "l1", "strength": 0.1, "method": "sign"}
    run = spec(sign, optimizer="sgd", learning_rate=0.2, schedule="linear", **CONVERGE)
    weights = fit(run, DATA).coefficients
    np.testing.assert_allclose(weights, Lasso(alpha=0.1).fit(X, Y).coef_, atol=2e-3)
    assert weights.all()


def test_max_norm_equals_torchs_renorm():
    data, run = classes(), spec({"type": "max_norm", "limit": 0.6})

    def project(model):
        for weight in model.weights:
            weight.renorm_(2, 0, 0.6)

    assert_same_weights(fit(run, data), train_plainly(run, data, adam, after_step=project))


def test_weight_averaging_keeps_the_weighted_mean_of_the_steps():
    data, run, steps = classes(), spec({"type": "weight_averaging", "decay": 0.9}), []

    def record(model):
        steps.append({name: value.clone() for name, value in model.state_dict().items()})

    train_plainly(run, data, adam, after_step=record)
    shares = 0.9 ** np.arange(len(steps))[::-1]
    for name, kept in fit(run, data).tensors.items():
        expected = np.average([step[name].numpy() for step in steps], axis=0, weights=shares)
        np.testing.assert_allclose(kept, expected, atol=2e-5)


def test_batch_scaling_steps_along_the_sum_of_the_rows_gradients():
    data, run = classes(), spec(optimizer="sgd", learning_rate=0.002, batch_scaling=True)
    reference = train_plainly(
        run,
        data,
        lambda model: torch.optim.SGD(model.parameters(), lr=0.002),
        loss=lambda model, x, y: plain_loss(model(x), y, reduction="sum"),
    )
    scaled = fit(run, data)
    assert_same_weights(scaled, reference)
    assert scaled.points[0].learning_rate == 0.002 * 32


DSD = {"type": "dense_sparse_dense", "sparsity": 0.75}


@pytest.mark.parametrize("options", [{"optimizer": "sgd", "momentum": 0.9}, {}])
@pytest.mark.parametrize("others", [[], [{"type": "weight_averaging"}, {"type": "weight_noise"}]])
def test_the_pruning_mask_holds_under_momentum_and_is_then_freed(options, others):
    result = fit(spec(DSD, *others, max_epochs=9, **options), classes())
    assert result.curve("phase") == ["dense"] * 3 + ["sparse"] * 3 + ["dense again"] * 3
    assert result.curve("zero_share")[:6] == [0] * 3 + [0.75] * 3
    assert result.curve("zero_share")[-1] < 0.3
    assert result.curve("learning_rate") == pytest.approx([0.01] * 6 + [0.001] * 3)


def test_pruning_takes_each_layers_smallest_weights_from_the_best_epoch():
    data = classes(noise=3)
    options = {"hidden": (64, 64), "patience": 3, "max_epochs": 300}
    (dense,) = train([spec(**options)], data)
    trainer = Trainer([spec(DSD, **options)], data)
    for event in trainer.run():
        if event.point.epoch == dense.outcome.stopped_epoch:
            break
    pruned = trainer.pack.network.layout.views(trainer.pack.parameters("current"))
    for name, weight in dense.tensors.items():
        kept = weight.abs() > weight.abs().quantile(0.75) if "weight" in name else True
        assert torch.equal(pruned[name][0], weight * kept)


def test_patience_and_the_best_epoch_start_afresh_in_each_phase():
    run = spec(DSD, hidden=(64, 64), patience=3, max_epochs=300)
    *events, done = Trainer([run], classes(noise=3)).run()
    assert all(isinstance(event, EpochDone) for event in events)
    for phase in ("dense", "sparse", "dense again"):
        points = [event.point for event in events if event.point.phase == phase]
        best = min(points, key=lambda point: point.calibrated_loss)
        assert (points[0].best_epoch, points[0].patience_left) == (points[0].epoch, 3)
        assert points[-1].epoch == best.epoch + 3
    assert done.outcome.best == best


def test_initial_weights_depend_on_the_seed_and_not_on_the_regularizers():
    first, regularized, other = (
        initial_tensors(run, DATA)["layers.0.weight"] for run in (spec(), spec(DSD), spec(seed=1))
    )
    assert torch.equal(first, regularized)
    assert not torch.equal(first, other)
