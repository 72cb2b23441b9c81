"""With its defaults, each lesson shows what it says that it shows."""

import numpy as np
import pytest

from justright.lessons import goldilocks
from justright.lessons.ensembles import losses_by_size
from tests.lessons.helpers import drawn, every_seed, taught


@every_seed
def test_validation_picks_an_order_between_too_stiff_and_too_supple(seed):
    result = taught("goldilocks", seed)
    figures, (train,) = result.figures, drawn(result, "Validation picks", "Train")

    assert all(np.diff(train.y) <= 1e-12)
    assert 3 <= figures["chosen_order"] < 15
    assert figures["highest_order_train_rmse"] < 0.3 < figures["highest_order_validation_rmse"]
    assert 0.28 < figures["test_rmse"] < figures["highest_order_validation_rmse"]


def test_goldilocks_scores_the_test_rows_once_and_chooses_without_them(monkeypatch):
    honest, rmse, tested = taught("goldilocks").figures, goldilocks.rmse, []

    def spoil_the_test(fit, rows):
        if len(rows.y) != goldilocks._TEST_ROWS:
            return rmse(fit, rows)
        tested.append(fit.degree())
        return 99.0

    monkeypatch.setattr(goldilocks, "rmse", spoil_the_test)

    assert taught.__wrapped__("goldilocks").figures == honest | {"test_rmse": 99.0}
    assert tested == [honest["chosen_order"]]


@every_seed
def test_random_labels_are_learnt_by_heart_and_unseen_error_stays_at_chance(seed):
    figures = taught("no_free_lunch", seed).figures

    assert figures["train_error"] == 0
    assert figures["unseen_error"] == pytest.approx(0.5, abs=0.025)
    assert figures["unseen_error_with_rule"] < 0.25


@every_seed
def test_loss_bottoms_out_before_error_as_overconfidence_grows(seed):
    figures = taught("loss_before_error", seed).figures

    assert figures["lowest_loss_epoch"] < figures["lowest_error_epoch"]
    assert figures["final_overconfidence"] > figures["overconfidence_at_lowest_loss"] + 0.02


def test_stopping_at_the_lowest_loss_costs_more_than_a_point_of_error_on_average():
    runs = [taught("loss_before_error", seed).figures for seed in range(8)]

    assert np.mean([run["error_at_lowest_loss"] - run["lowest_error"] for run in runs]) > 0.01


@every_seed
def test_sgd_finds_the_shortest_fit_and_adam_another(seed):
    figures = taught("implicit_regularization", seed).figures

    assert max(figures["sgd_train_rmse"], figures["adam_train_rmse"]) < 1e-3
    assert figures["sgd_distance"] < 1e-3
    assert figures["adam_distance"] > 0.1
    # The shortest fit is at right angles to every step from it to another fit.
    longer = figures["shortest_norm"] * np.hypot(1, figures["adam_distance"])
    assert figures["adam_norm"] == pytest.approx(longer, rel=1e-3)


@every_seed
def test_a_prior_from_fresh_samples_keeps_its_promise_and_reseeding_does_not(seed):
    figures = taught("its_guarantee", seed).figures

    assert max(figures["broken"], figures["broken_on_random_labels"]) <= 0.05
    assert figures["reseeded_broken_on_random_labels"] > 0.5
    assert figures["train_error"] < figures["bound"] < figures["uniform_prior_bound"] < 0.5
    assert figures["bound"] < figures["linear_bound"]


@every_seed
def test_dropout_reaches_the_weights_of_its_l2_penalty(seed):
    result = taught("dropout_is_l2", seed)
    (trained,) = drawn(result, "Their length", "Dropout, trained")
    (formula,) = drawn(result, "Their length", "L2, in closed form")

    assert result.figures["distance_from_l2"] < 0.03
    assert result.figures["length_kept"] < 0.7
    assert trained.y == pytest.approx(np.interp(trained.x, formula.x, formula.y), rel=0.03)


@every_seed
def test_l1_zeroes_the_useless_weights_and_l2_zeroes_none(seed):
    result = taught("l1_is_sparse", seed)
    (l2_zeros,) = drawn(result, "Weights that are exactly zero", "L2")

    assert result.figures["l1_useless_zeros"] >= 7
    assert result.figures["l1_useful_kept"] == 3
    assert result.figures["l1_zeros_at_strongest"] == 12
    assert not any(l2_zeros.y)


@every_seed
def test_jensens_gap_starts_at_zero_and_grows_with_the_ensemble(seed):
    result = taught("ensembles", seed)
    (gaps,) = drawn(result, "Jensen's gap", "Jensen's gap")

    assert gaps.y[0] == 0
    assert 0.01 < gaps.y[1] < gaps.y[3] < gaps.y[-1]
    assert result.figures["ensemble_loss"] < np.log(2)


def test_an_ensemble_averages_probabilities_and_not_their_logs():
    losses = losses_by_size(np.log([[0.9], [0.1], [0.5]]))

    assert losses == pytest.approx(
        [-np.log([0.9, 0.1, 0.5]).mean(), -np.log([0.5, 0.3, 0.7]).mean(), -np.log(0.5)]
    )


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("goldilocks", {"noise": 0}, "hardly overfits"),
        ("goldilocks", {"rows": 1000}, "hardly overfits"),
        ("no_free_lunch", {"width": 1, "epochs": 2}, "random labels wrong"),
        ("no_free_lunch", {"width": 1, "epochs": 2}, "needs more rows, width or epochs"),
        ("loss_before_error", {"rows": 2000, "epochs": 4}, "does not turn first"),
        ("loss_before_error", {"rows": 2000, "epochs": 4}, "no growing overconfidence"),
        ("loss_before_error", {"label_noise": 0.5}, "hardly beats guessing"),
        ("implicit_regularization", {"inputs": 5}, "one exact fit"),
        ("implicit_regularization", {"epochs": 2}, "more epochs are needed"),
        ("its_guarantee", {"label_noise": 0.5, "samples": 20}, "no better than guessing"),
        ("dropout_is_l2", {"rate": 0, "rows": 50}, "100% of the length"),
    ],
)
def test_the_summary_says_so_when_the_effect_is_gone(name, parameters, words):
    assert words in taught(name, **parameters).summary
    assert words not in taught(name, 0).summary
