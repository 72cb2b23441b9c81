"""The search, on a clock that counts training steps, so that no test depends on the machine."""

from itertools import count

import numpy as np
import pytest

from justright.auto.selection import select
from justright.engine import trainer
from justright.engine.stepper import Stepper
from justright.pipeline import auto
from justright.pipeline.events import RunDone
from justright.pipeline.stages import Reporter, Stages
from justright.pipeline.training import Machine
from justright.spec.jobs import AutoJob
from tests.engine.helpers import classes, images, regression


class Clock:
    """Each step of each member takes the same time."""

    def __init__(self, step_seconds):
        self.now, self.step_seconds = 0.0, step_seconds

    def monotonic(self):
        return self.now

    perf_counter = monotonic


class Kept(Reporter):
    def __init__(self):
        self.specs, self.ends = [], {}

    def add_runs(self, runs, labels=()):
        self.specs += runs
        return range(len(self.specs) - len(runs), len(self.specs))

    def report(self, run_id, event):
        if isinstance(event, RunDone):
            self.ends[run_id] = event


@pytest.fixture
def search(monkeypatch):
    def run(data, step_seconds, cancelled=lambda: False, most_folds=10):
        clock, step = Clock(step_seconds), Stepper.step_

        def timed_step(stepper, batch, index):
            clock.now += clock.step_seconds * len(stepper.pack.members)
            step(stepper, batch, index)

        monkeypatch.setattr(Stepper, "step_", timed_step)
        monkeypatch.setattr(auto, "time", clock)
        monkeypatch.setattr(trainer, "time", clock)
        job, machine = AutoJob(dataset_id="", time_budget_s=60), Machine("cpu", 1, 10**10)
        kept = Kept()
        auto.Search(job, data, Stages(None, None, machine, kept, cancelled), 0, most_folds).run()
        assert sorted(kept.ends) == list(range(len(kept.specs)))
        return kept.specs, [kept.ends[place] for place in sorted(kept.ends)], clock.now

    return run


def test_it_spends_its_budget_on_settings_bagged_over_folds(search):
    specs, ends, seconds = search(classes(rows=100), step_seconds=0.02)
    assert 54 <= seconds <= 60
    assert [spec.rows.fold for spec in specs if spec.seed == specs[0].seed] == [0, 1, 2, 3, 4]
    assert len({spec.seed for spec in specs}) >= 4
    assert {spec.inputs.bins > 0 for spec in specs} == {True, False}
    assert {spec.training.optimizer for spec in specs} == {"adam", "muon"}
    assert ends[0].outcome.train_rows == 160


def test_where_folds_cost_too_much_it_uses_the_datasets_own_split(search):
    specs, ends, seconds = search(regression(rows=300), step_seconds=0.1)
    assert seconds <= 60
    assert {spec.rows.folds for spec in specs} == {1}
    assert ends[0].outcome.train_rows == 300


def test_a_split_that_allows_no_folds_gets_none(search):
    polls = count()
    specs, _, _ = search(classes(rows=100), 0.02, lambda: next(polls) > 150, most_folds=1)
    assert {spec.rows.folds for spec in specs} == {1}


def test_where_one_epoch_costs_too_much_it_trains_on_part_of_the_rows(search):
    specs, ends, seconds = search(classes(rows=200_000, inputs=3), step_seconds=0.3)
    assert seconds <= 60
    assert specs[0].rows.share < 1
    assert ends[0].outcome.best is not None


def test_images_get_convolutions_with_and_without_augmentation(search):
    specs, _, seconds = search(images(rows=32), step_seconds=0.3)
    assert seconds <= 60
    assert {spec.network.type for spec in specs} == {"lenet5", "resnet"}
    assert {"augment" in [each.type for each in s.regularizers] for s in specs} == {True, False}


def test_a_cancel_ends_the_search(search):
    polls = count()
    _, ends, seconds = search(classes(rows=100), 0.02, cancelled=lambda: next(polls) > 150)
    assert ends[-1].outcome.stop_reason == "cancelled"
    assert seconds < 10


def test_selection_pairs_members_whose_errors_cancel_and_leaves_out_a_bad_one():
    error, noise = np.random.default_rng(0).standard_normal((2, 1000))
    assert select([error, -error, 3 * noise], has_classes=False) == [0.5, 0.5, 0]


def test_selection_keeps_to_the_most_members_allowed():
    residuals = list(np.random.default_rng(0).standard_normal((30, 500)))
    weights = select(residuals, has_classes=False, most=4)
    assert (np.count_nonzero(weights), sum(weights)) == (4, 1)


def test_selection_of_probabilities_avoids_a_member_that_is_sure_and_wrong():
    steady, reckless = np.full(100, 0.7), np.where(np.arange(100) < 50, 0.99, 1e-6)
    assert select([reckless, steady], has_classes=True) == [0, 1]
