"""The intervals keep their error rates, and the sentence says what they show."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.verdicts import SEED_NOISES, simulated_losses, standard_error, winning_rate
from justright.analysis.conclusions import conclude
from justright.analysis.verdict import CONFIDENCE, intervals, pair
from justright.findings import Change, SettingScore

CASES = [(settings, noise) for settings in (2, 5, 30) for noise in SEED_NOISES.values()]


@pytest.mark.parametrize(("settings", "noise"), CASES)
def test_equivalent_settings_seldom_get_a_winner(settings, noise):
    assert winning_rate(settings, 4, noise, gain=0, trials=150) <= 0.1


@pytest.mark.parametrize(("settings", "noise"), CASES)
def test_a_gain_of_five_standard_errors_is_found(settings, noise):
    assert winning_rate(settings, 4, noise, gain=5, trials=150) >= 0.9


def test_one_seed_seldom_gets_a_winner_while_seeds_matter_no_more_than_rows():
    assert winning_rate(10, 1, SEED_NOISES["both"] / 2, gain=0, trials=200) <= 0.1


def test_the_simulation_knows_its_standard_error():
    rng = np.random.default_rng(0)
    drawn = [np.diff(simulated_losses(rng, 2, 4, 0.05).mean((1, 2))) for _ in range(1000)]
    assert np.std(drawn) == pytest.approx(standard_error(4, 0.05), rel=0.1)


def test_with_only_seed_noise_the_interval_is_the_paired_t_interval():
    gains = np.array([0.1, 0.3, 0.2, 0.5])
    [interval] = intervals([pair(np.ones((4, 50)) - gains[:, None], np.ones((4, 50)))])
    expected = stats.ttest_1samp(-gains, 0).confidence_interval(CONFIDENCE)
    assert interval == pytest.approx(tuple(expected))


def test_a_gain_in_one_fold_only_is_no_clear_gain():
    folds, baseline = np.arange(400) // 100, np.ones((4, 400))
    losses = baseline - 0.1 * (folds == 0) + 0.03 * (folds == 1)
    assert intervals([pair(losses, baseline)])[0].high < 0
    assert intervals([pair(losses, baseline, folds)])[0].high > 0


def test_a_missing_seed_or_fold_is_left_out_on_both_sides():
    baseline = np.random.default_rng(0).exponential(size=(4, 40))
    losses = baseline - 0.25
    losses[1], losses[:, :20] = np.nan, np.nan
    assert pair(losses, baseline).difference == pytest.approx(-0.25)
    assert pair(np.full((4, 40), np.nan), baseline) is None


def row(label, *change):
    ends = Change(**dict(zip(Change.model_fields, change, strict=True))) if change else None
    counts = {"run_ids": [], "usable_runs": 4, "diverged_runs": 0}
    return SettingScore(label=label, setting={}, is_baseline=not ends, change=ends, **counts)


BASELINE = row("Early stopping alone")


@pytest.mark.parametrize(
    ("table", "verdict", "words"),
    [
        (
            [row("Dropout 0.3", -0.08, -0.11, -0.05), BASELINE],
            "better",
            "Dropout 0.3 lowered validation loss by 8% (5% to 11%) against early stopping alone.",
        ),
        (
            [row("L2 1", -0.02, -0.05, 0.004), BASELINE, row("L2 9", 0.2, 0.1, 0.3)],
            "no_clear_difference",
            "The best of 2 tried, L2 1, changed validation loss by −2% (−5% to +0.4%).",
        ),
        (
            [row("L2 9", -0.05, -0.2, 0.1), row("L2 1", -0.02, -0.03, -0.01), BASELINE],
            "no_clear_difference",
            "L2 1 gained less, but clearly",
        ),
        (
            [BASELINE, row("L2 9", 0.2, 0.1, 0.3)],
            "all_worse",
            "The closest, L2 9, raised validation loss by 20% (10% to 30%).",
        ),
    ],
)
def test_the_sentence_follows_the_intervals(table, verdict, words):
    found, sentence = conclude(table, "validation loss")
    assert found == verdict
    assert words in sentence
