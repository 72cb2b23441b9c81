"""Every per-epoch figure against an independent answer, and early stopping."""

from itertools import count

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn import metrics

from justright.engine import evaluation
from justright.engine.scores import classification_figures, regression_figures
from justright.engine.temperature import HIGHEST, LOWEST
from justright.spec.runs import EarlyStopping
from tests.engine.helpers import PlainMlp, classes, fit, initial_tensors, regression, spec, train


def outputs_of(result, rows):
    with torch.no_grad():
        return PlainMlp(result.tensors)(torch.from_numpy(rows.x)).double().numpy()


def figures_of(logits, y):
    logits, y = torch.tensor(logits, dtype=torch.float32).T[None], torch.tensor(y)
    return {name: v.item() for name, v in classification_figures(logits, y, logits, y).items()}


def tempered_loss(logits, y, temperature):
    return -log_softmax(logits / temperature, axis=1)[np.arange(len(y)), y].mean()


@pytest.mark.parametrize("batch_size", [1, 32, 1000])
@pytest.mark.parametrize("precision", ["auto", "fp32"])
def test_kept_weights_reproduce_the_best_epoch_in_scikit_learn(batch_size, precision, monkeypatch):
    monkeypatch.setitem(evaluation._CHUNK_VALUES, "cpu", 1)  # chunks of 32 rows, then one of 1
    data = classes(rows=33)
    regularizers = {"type": "dropout", "rate": 0.4}, {"type": "l2"}
    run = spec(*regularizers, batch_size=batch_size, precision=precision, max_epochs=8)
    (result,) = train([run], data)
    best = result.outcome.best
    for split, rows in [("train", data.train), ("val", data.validation)]:
        probabilities = softmax(outputs_of(result, rows), axis=1)
        accuracy = metrics.accuracy_score(rows.y, probabilities.argmax(1))
        loss = metrics.log_loss(rows.y, probabilities)
        assert getattr(best, f"{split}_loss") == pytest.approx(loss, rel=1e-5)
        assert getattr(best, f"{split}_error") == pytest.approx(1 - accuracy, abs=1e-6)
    assert best.overconfidence_gap == pytest.approx(
        probabilities.max(1).mean() - accuracy, abs=1e-6
    )
    assert best.generalization_gap == pytest.approx(best.val_loss - best.train_loss, abs=1e-6)


def test_regression_scores_are_rmse_and_mae_in_the_targets_units():
    data = regression(scale=250.0)
    (result,) = train([spec()], data)
    best = result.outcome.best
    truth, predicted = data.validation.y * 250, outputs_of(result, data.validation) * 250
    assert best.val_loss == pytest.approx(metrics.root_mean_squared_error(truth, predicted), 1e-5)
    assert best.val_error == pytest.approx(metrics.mean_absolute_error(truth, predicted), 1e-5)
    assert (best.calibrated_loss, best.temperature) == (best.val_loss, None)


def test_the_weight_figures_describe_the_kept_weights():
    data = classes()
    run = spec({"type": "l1", "strength": 0.01}, {"type": "l2", "strength": 3})
    result, start = fit(run, data), initial_tensors(run, data)
    names = [name for name in start if name.endswith("weight")]
    weights, initial = (
        np.concatenate([t[n].ravel() for n in names]) for t in (result.tensors, start)
    )
    best = result.outcome.best
    assert best.weight_norm == pytest.approx(np.linalg.norm(weights), 1e-5)
    assert best.distance_from_init == pytest.approx(np.linalg.norm(weights - initial), 1e-5)
    assert 0 < best.zero_share == pytest.approx((weights == 0).mean())
    penalty = 0.01 * np.abs(weights).sum() + 3 / (2 * 200) * np.square(weights).sum()
    assert best.penalty == pytest.approx(penalty, 1e-5)


def test_true_probabilities_have_no_overconfidence_gap_and_a_temperature_of_one():
    rng = np.random.default_rng(0)
    logits = 2 * rng.standard_normal((50_000, 4))
    figures = figures_of(logits, (logits + rng.gumbel(size=logits.shape)).argmax(1))
    assert abs(figures["overconfidence_gap"]) < 0.01
    assert figures["temperature"] == pytest.approx(1, abs=0.02)


def test_regression_gap_is_the_coverage_that_the_training_residuals_miss():
    rng = torch.Generator().manual_seed(0)
    y, zero = torch.randn(40_000, 1, generator=rng), torch.zeros(1, 1, 40_000)
    honest = regression_figures(zero, y, zero, y.flip(0), 1.0)["overconfidence_gap"]
    memorized = regression_figures(zero, y / 2, zero, y, 1.0)["overconfidence_gap"]
    assert honest.item() == pytest.approx(0, abs=0.005)
    assert memorized.item() == pytest.approx(0.9 - 0.589, abs=0.01)  # P(|z| < 1.645/2)


@pytest.mark.parametrize("data", [classes(rows=60, noise=10), regression(rows=30, inputs=20)])
def test_a_memorizing_net_is_overconfident(data):
    last = fit(spec(hidden=(64, 64), max_epochs=80), data).points[-1]
    assert last.overconfidence_gap > 0.2
    assert last.generalization_gap > 0


@settings(max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.floats(-2, 2.5), st.floats(0, 4), st.integers(2, 9))
def test_the_temperature_is_as_good_as_scipys(seed, log_scale, signal, class_count):
    rng = np.random.default_rng(seed)
    y = rng.integers(class_count, size=80)
    logits = rng.standard_normal((80, class_count)) + signal * np.eye(class_count)[y]
    logits *= 10**log_scale
    found = minimize_scalar(
        lambda log_t: tempered_loss(logits, y, np.exp(log_t)),
        bounds=np.log([LOWEST, HIGHEST]),
        options={"xatol": 1e-9},
    )
    figures = figures_of(logits, y)
    assert figures["calibrated_loss"] == pytest.approx(found.fun, rel=1e-4, abs=1e-5)
    if found.fun > 0.01:
        assert figures["temperature"] == pytest.approx(np.exp(found.x), rel=0.01)


def test_confidently_wrong_rows_give_a_bounded_temperature():
    figures = figures_of(np.tile([30.0, 0.0], (10, 1)), np.ones(10, dtype=int))
    assert figures["temperature"] == pytest.approx(HIGHEST)
    assert figures["calibrated_loss"] < figures["val_loss"]


@pytest.mark.parametrize(
    ("monitor", "column"),
    [("calibrated_loss", "calibrated_loss"), ("loss", "val_loss"), ("error", "val_error")],
)
def test_training_stops_when_patience_runs_out_and_marks_the_epochs(monitor, column):
    run = spec(hidden=(64, 64), max_epochs=200, patience=5, monitor=monitor, learning_rate=0.003)
    (result,) = train([run], classes(noise=3))
    best_epoch, last = int(np.argmin(result.curve(column))) + 1, result.points[-1]
    assert result.outcome.stop_reason == "patience"
    assert result.outcome.best == result.points[best_epoch - 1]
    assert result.outcome.stopped_epoch == last.epoch == best_epoch + 5
    assert result.curve("patience_left")[-6:] == [5, 4, 3, 2, 1, 0]
    assert last.best_epoch == best_epoch
    assert last.lowest_loss_epoch == np.argmin(result.curve("val_loss")) + 1
    assert last.lowest_error_epoch == np.argmin(result.curve("val_error")) + 1


def test_the_best_epoch_is_restored_when_the_epoch_limit_ends_the_run():
    data, common = classes(noise=3), {"hidden": (64, 64), "monitor": "loss"}
    (result,) = train([spec(max_epochs=8, patience=10, **common)], data)
    best_epoch = result.outcome.best.epoch
    assert (result.outcome.stop_reason, result.outcome.stopped_epoch) == ("epoch_limit", 8)
    assert best_epoch < 8
    assert torch.equal(result.flat, fit(spec(max_epochs=best_epoch, **common), data).flat)


def test_a_cancel_in_mid_epoch_keeps_the_best_so_far():
    polls = count()  # nine an epoch: seven steps and two chunks of scoring
    (result,) = train([spec(max_epochs=100)], classes(), cancelled=lambda: next(polls) >= 21)
    assert (result.outcome.stop_reason, result.outcome.stopped_epoch) == ("cancelled", 2)
    assert torch.equal(result.flat, train([spec(max_epochs=2)], classes())[0].flat)


def test_scoring_less_often_changes_nothing_but_which_points_there_are():
    runs = [spec({"type": "dropout"}, max_epochs=epochs, score_every=3) for epochs in (7, 8)]
    shorter, longer = train(runs, classes())
    every_epoch = fit(spec({"type": "dropout"}, max_epochs=8), classes()).curve("val_loss")
    assert (shorter.curve("epoch"), longer.curve("epoch")) == ([3, 6, 7], [3, 6, 8])
    assert longer.curve("val_loss") == pytest.approx([every_epoch[i] for i in (2, 5, 7)], 1e-5)


def test_softened_weights_give_the_calibrated_loss():
    data, run = classes(noise=3), spec(hidden=(64, 64), max_epochs=30)
    soft = run.model_copy(update={"early_stopping": EarlyStopping(patience=30, soften=True)})
    result = fit(soft, data)
    best = result.outcome.best
    assert best.temperature > 1.5
    loss = tempered_loss(outputs_of(result, data.validation), data.validation.y, 1)
    assert loss == pytest.approx(best.calibrated_loss, 1e-5)
