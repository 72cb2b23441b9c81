"""Ensembling, calibration and intervals, on numbers whose truth is known."""

import numpy as np
import pytest
import torch
from scipy.stats import binomtest
from sklearn.metrics import brier_score_loss, log_loss

from justright.analysis import calibration
from justright.analysis.calibration import calibrate_classes, calibrate_values, reliability
from justright.analysis.ensembles import Predicted, combine, compare, softmax
from justright.analysis.held_out import HeldOut
from justright.analysis.scoring import mean_interval, share_interval
from justright.engine import temperature


def predicted(outputs, y, rows=None):
    rows = np.arange(len(y)) if rows is None else np.array(rows)
    return Predicted.of(HeldOut(rows, np.array(outputs, np.float32), np.array(y)))


def true_logits(rows, seed=0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 1.5, (rows, 4))
    return logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def test_a_row_is_averaged_only_over_the_members_that_held_it_out():
    first = predicted([[1], [1]], [[0.0], [2.0]], rows=[0, 2])
    second = predicted([[5], [5]], [[2.0], [7.0]], rows=[2, 7])
    unused = predicted([[9]], [[4.0]], rows=[4])
    ensemble = combine([first, second, unused, second], [1, 2, 0, 1])
    assert ensemble.rows.tolist() == [0, 2, 7]
    assert ensemble.values.tolist() == [[1, 4, 5]]
    assert ensemble.y.tolist() == [[0], [2], [7]]


def test_probabilities_are_averaged_and_not_logits():
    members = [predicted(np.log([shares]), [0]) for shares in ([0.99, 0.01], [0.21, 0.79])]
    assert combine(members, [1, 1]).values[:, 0] == pytest.approx([0.6, 0.4])


def test_the_best_member_is_not_just_the_one_with_the_easiest_fold():
    easy = [predicted([[miss]], [[0.0]], rows=[0]) for miss in (1, 1)]
    hard = [predicted([[miss]], [[0.0]], rows=[1]) for miss in (2, 6)]
    members, weights = easy + hard, [1] * 4
    losses = compare(combine(members, weights), members, weights)
    assert losses.best == 2
    assert (losses.ensemble, losses.members_mean) == ((1 + 16) / 2, (1 + 20) / 2)


def test_temperature_undoes_overconfidence_as_the_trainers_fit_does():
    logits, y = true_logits(20_000)
    fitted = calibrate_classes(predicted(3 * logits, y))
    margins = torch.tensor(3 * (logits.T - logits[np.arange(len(y)), y])).float()
    assert fitted.temperature == pytest.approx(3, rel=0.03)
    assert fitted.temperature == pytest.approx(temperature.best_temperature(margins[None]), 1e-3)
    assert fitted.before.overconfidence_gap > 0.15 and fitted.after.ece < 0.015
    assert (calibration.LOWEST, calibration.HIGHEST) == (temperature.LOWEST, temperature.HIGHEST)


def test_after_comes_from_rows_that_the_fit_did_not_see():
    """Judged on its own rows, a fit would seem to improve on the true probabilities."""
    fits = [calibrate_classes(predicted(*true_logits(40, seed))) for seed in range(60)]
    assert np.mean([fit.after.loss - fit.before.loss for fit in fits]) > 0


def test_a_few_rows_that_are_all_right_do_not_make_the_model_sure():
    fitted = calibrate_classes(predicted([[3, 0]] * 30, [0] * 30))
    assert softmax(np.array([3, 0]) / fitted.temperature)[0] == pytest.approx(31 / 32, 1e-3)


def test_ten_confidently_wrong_rows_give_a_bounded_temperature_and_change_no_label():
    fitted = calibrate_classes(predicted([[200, 0, 190]] * 10, [1] * 10))
    assert fitted.temperature == calibration.HIGHEST
    assert [each.share_right for each in fitted.after.bins] == [0]
    assert fitted.after.loss < 2 < fitted.before.loss < np.inf


def test_reliability_figures_match_their_definitions():
    logits, y = true_logits(500)
    probabilities = softmax(2 * logits.T)
    figures = reliability(probabilities, y)
    assert figures.loss == pytest.approx(log_loss(y, probabilities.T))
    assert figures.brier == pytest.approx(brier_score_loss(y, probabilities.T))
    two_bins = reliability(
        np.array([[0.9, 0.9, 0.62, 0.62], [0.1, 0.1, 0.38, 0.38]]), np.array([0, 1, 0, 0])
    )
    assert two_bins.ece == pytest.approx((0.4 + 0.38) / 2)
    assert two_bins.overconfidence_gap == pytest.approx(0.76 - 0.75)


def test_each_target_gets_an_interval_in_its_own_units():
    y = np.random.default_rng(0).normal(size=(20_000, 2)) * [1, 0.1]
    fitted = calibrate_values(predicted(np.zeros_like(y), y), {"a": 1, "b": 1000})
    assert [each.half_width for each in fitted.targets] == pytest.approx([1.645, 164.5], 0.02)
    assert [each.coverage for each in fitted.targets] == pytest.approx([0.9, 0.9], abs=0.005)


def test_the_conformal_rank_allows_for_few_rows():
    assert calibration.conformal_half_width(np.arange(1.0, 21)) == 19
    [alone] = calibrate_values(predicted([[0]], [[2.0]]), {"a": 1}).targets
    assert (alone.half_width, alone.coverage) == (2, None)


@pytest.mark.parametrize("count", [0, 7, 40])
def test_a_shares_interval_is_the_exact_binomial_one(count):
    found = share_interval(np.arange(40) < count, np.arange(40))
    assert found == pytest.approx(tuple(binomtest(count, 40).proportion_ci()))


def test_copies_do_not_narrow_an_interval():
    losses, units = np.random.default_rng(0).exponential(size=40), np.arange(40)
    for interval, values in ((mean_interval, losses), (share_interval, losses > 1)):
        assert interval(values.repeat(10), units.repeat(10)) == pytest.approx(
            interval(values, units)
        )


def test_intervals_hold_for_groups_of_unequal_size():
    rng, held = np.random.default_rng(0), []
    for _ in range(500):
        units = np.arange(100).repeat(rng.geometric(0.2, 100))
        losses = rng.exponential(size=100)[units]
        shares, means = share_interval(losses > 1, units), mean_interval(losses, units)
        held.append((shares[0] < np.exp(-1) < shares[1], means[0] < 1 < means[1]))
    assert np.mean(held, axis=0).min() > 0.91


def test_a_loss_interval_holds_the_true_mean_about_95_times_in_100():
    samples = np.random.default_rng(0).exponential(size=(2000, 100))
    held = [low < 1 < high for low, high in (mean_interval(s, np.arange(100)) for s in samples)]
    assert np.mean(held) == pytest.approx(0.95, abs=0.015)
