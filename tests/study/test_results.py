"""Studies that are really trained."""

from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from benchmarks.studies import train_all
from justright.analysis import row_losses
from justright.analysis.row_losses import Measure
from justright.data.arrays import Rows, TrainingData
from justright.data.loading import load_training_data
from justright.errors import Cancelled, JobFailed
from justright.pipeline.finish import finish_job
from justright.pipeline.references import reference_scores
from justright.spec.runs import RowChoice
from justright.spec.study import StudyJob
from tests.study.offline import run_study

QUICK = {"network": {"hidden": [32]}, "training": {"learning_rate": 0.01, "max_epochs": 40}}


def study(**fields):
    return StudyJob(dataset_id="d", **QUICK | fields)


@pytest.fixture(scope="module")
def sparse(noisy):
    """L1 suits data with one useful column, until it empties the network."""
    spec = study(vary={"l1.strength": [0.005, 1]})
    return spec, train_all(spec, *noisy)


def test_a_real_gain_wins_and_its_runs_make_the_model(sparse):
    finished = finish_job(*sparse)
    result = finished.result
    assert [row.label for row in result.ranking] == ["L1 0.005", "Early stopping alone", "L1 1"]
    assert (result.verdict, result.winner) == ("better", "L1 0.005")
    assert result.summary.startswith("L1 0.005 lowered calibrated validation loss by ")
    assert finished.members == dict.fromkeys(result.ranking[0].run_ids, 0.25)
    [sweep] = result.sweeps
    assert (sweep.axis, sweep.x) == ("l1.strength", [0, 0.005, 1])
    guess, linear, trees = (reference.score for reference in result.references)
    assert max(linear, trees) < 0.7 * guess


def test_the_table_holds_the_monitored_figure_of_the_kept_epochs(sparse, monkeypatch):
    monkeypatch.setattr(row_losses, "_MANY_ROWS", 0)
    kept = {run.id: run.outcome.best for run in sparse[1].runs}
    for row in finish_job(*sparse).result.ranking:
        expected = fmean(kept[run_id].calibrated_loss for run_id in row.run_ids)
        assert row.score == pytest.approx(expected, rel=1e-4)


def test_a_few_rows_that_are_all_right_do_not_score_as_certainty():
    y = np.arange(30) % 2
    logits, measure = 2 * np.eye(2)[y], row_losses.Measure("calibrated_loss")
    assert measure.of_rows(logits, y, temperature=0.25).mean() == pytest.approx(
        -np.log(31 / 32), 0.01
    )


def test_failed_runs_leave_a_verdict_until_none_is_usable(sparse):
    spec, trained = sparse

    def failing(which):
        runs = [replace(run, outcome=None) if which(run.spec) else run for run in trained.runs]
        return finish_job(spec, replace(trained, runs=runs))

    without_a_seed = failing(lambda run: run.seed == 0)
    assert without_a_seed.result.winner == "L1 0.005"
    assert len(without_a_seed.members) == 3
    assert "3 of 12 runs failed" in without_a_seed.result.notes[0]
    assert failing(lambda run: not run.regularizers).result.verdict == "not_compared"
    with pytest.raises(JobFailed, match="None of the study's 12 runs"):
        failing(lambda run: True)


def test_a_cancel_stops_the_verdict(sparse):
    with pytest.raises(Cancelled):
        finish_job(*sparse, lambda: True)


def test_a_diverged_setting_ranks_last_and_folds_cover_every_row(curved):
    spec = study(vary={"training.learning_rate": [1e9, 1e-5]}, seeds=1, folds=3)
    result, splits = run_study(spec, *curved), curved[0].splits
    baseline, slow, diverged = result.ranking
    assert (result.verdict, result.metric) == ("all_worse", "rmse")
    assert (diverged.score, diverged.diverged_runs) == (None, 3)
    assert baseline.score == pytest.approx(baseline.val_loss, rel=0.05)
    assert slow.change.estimate == pytest.approx(slow.score / baseline.score - 1)
    assert result.validation_rows == splits.train + splits.validation
    assert result.references[0].score == pytest.approx(curved[0].target_spread, rel=0.1)
    assert result.notes[0].startswith("With one seed")


def test_the_capacity_curve_gives_losses_against_parameters(curved):
    [sweep] = run_study(study(preset="capacity", seeds=1), *curved).sweeps
    assert sweep.axis == "parameters"
    assert sweep.x == [4 * 2**power + 1 for power in range(1, 9)]
    assert sweep.train_loss[0] > 2 * sweep.train_loss[-1]


def test_the_learning_curve_names_no_winner_and_delivers_all_rows(curved):
    result = run_study(study(preset="learning_curve", seeds=2), *curved)
    [sweep] = result.sweeps
    assert (sweep.axis, sweep.x[-1]) == ("train_rows", curved[0].splits.train)
    assert sweep.val_loss[0] > 1.5 * sweep.val_loss[-1]
    assert (result.winner, result.delivered) == (None, "Early stopping alone")


def test_references_stop_on_a_cancel(noisy):
    with pytest.raises(Cancelled):
        reference_scores(load_training_data(noisy[1]), RowChoice(), Measure("loss"), lambda: True)


def test_trees_are_left_out_of_large_images_with_the_reason():
    rows = Rows(np.zeros((20, 3, 32, 32), np.uint8), np.arange(20) % 10)
    data = TrainingData(rows, rows, classes=10)
    guess, linear, trees = reference_scores(data, RowChoice(), Measure("loss"), lambda: False)
    assert guess.score == pytest.approx(np.log(10)) == linear.score
    assert (trees.score, trees.note[:8]) == (None, "Left out")
