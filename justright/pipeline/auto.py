"""The search of an `auto` job: rounds of settings, each bagged over folds, until time is up."""

import time
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np
from pydantic import BaseModel

from justright.analysis.ensembles import Floats, Predicted, combine
from justright.auto.selection import evidence, select
from justright.auto.settings import Knobs, Proposal, Setting, Shape, Space
from justright.data.arrays import Rows, TrainingData
from justright.data.loading import load_training_data
from justright.data.subsets import safe_folds
from justright.pipeline.events import EpochDone
from justright.pipeline.finishing import FinishedRun
from justright.pipeline.stages import Stages
from justright.pipeline.training import train_on
from justright.spec.jobs import AutoJob

MOST_RUNS = 400
_MEMBERS = 4
_TIMED_BATCHES, _TIMED_EPOCHS = 8, 3
# Shares of the budget: for one opening round, for one later round, and kept for the delivery.
_OPENING_SHARE, _ROUND_SHARE, _DELIVERY_SHARE = 0.05, 0.35, 0.03
_DELIVERY_SECONDS = 0.4
_SAFETY = 0.9
_MOST_BINNED_VALUES = 200_000_000


@dataclass(frozen=True)
class _Tried:
    setting: Setting
    best_epoch: float
    evidence: Floats


class _Notes(BaseModel):
    """What the clock decided, so that a resumed search goes the same way up to where it was."""

    seconds: float = 0.0  # of the budget, spent when the last pack began
    folds: int = 0
    openings: int = 0  # how many were considered
    rounds: list[list[Setting]] = []


def search(spec: AutoJob, stages: Stages, began: float) -> None:
    """`began` is when this attempt started to spend the budget, by time.monotonic."""
    data = load_training_data(stages.dataset_folder)
    Search(spec, data, stages, began, safe_folds(stages.dataset, data)).run()


class Search:
    def __init__(
        self, spec: AutoJob, data: TrainingData, stages: Stages, began: float, most_folds: int
    ) -> None:
        self._data, self._stages, self._most_folds = data, stages, most_folds
        self._notes = notes = _Notes.model_validate(stages.reporter.notes or {})
        self._budget, self._began = spec.time_budget_s, began - notes.seconds
        self._deadline = self._began + self._budget * (1 - _DELIVERY_SHARE) - _DELIVERY_SECONDS
        # Other numbers after a resume, since settings are told apart by their seeds.
        self._rng = np.random.default_rng([spec.seed, len(notes.rounds)])
        self._space = Space(data, self._rng)
        self._tried: list[_Tried] = []
        self._runs = 0
        self._correction = 1.0
        self._paces: dict[tuple[Shape, int], float] = {}

    @property
    def _folds(self) -> int:
        return self._notes.folds

    def run(self) -> None:
        notes, openings = self._notes, self._space.openings()
        notes.folds = notes.folds or self._choose_folds(openings[0])
        for settings in notes.rounds:
            self._train(settings)
        for proposal in openings[notes.openings :]:
            notes.openings += 1
            # Where time is short, one network that is trained well beats several that are not.
            self._round(proposal, self._opening_seconds(proposal, 0.25 if self._runs else 0.6))
        misses = 0
        while self._tried and misses < 4 and not self._must_stop():
            runs_before = self._runs
            self._round(self._next_proposal(), _ROUND_SHARE * self._budget)
            misses = 0 if self._runs > runs_before else misses + 1

    def _opening_seconds(self, proposal: Proposal, most: float) -> float:
        """Enough for one member to train in full, up to this share of the budget."""
        shape, knobs = proposal
        share = self._seconds(shape, knobs[:1]) * self._folds / self._budget
        return min(max(share, _OPENING_SHARE), most) * self._budget

    def _must_stop(self) -> bool:
        return self._stages.cancelled() or time.monotonic() > self._deadline

    def _choose_folds(self, opening: Proposal) -> int:
        """More folds train each member on more rows. 1 is the dataset's own split."""
        shape, knobs = opening
        share = self._seconds(shape, knobs[:1]) / self._budget
        pooled = len(self._data.train.y) + len(self._data.validation.y)
        is_small = pooled < 3000  # one split would leave too few rows to choose by
        if share > (0.1 if is_small else 0.03):
            return 1
        return min(10 if is_small and share < 0.004 else 5, self._most_folds)

    def _next_proposal(self) -> Proposal:
        """Near the best setting alone, or near one that the ensemble favours."""
        most = 1 if self._rng.random() < 0.5 else len(self._tried)
        weights = select([each.evidence for each in self._tried], bool(self._data.classes), most)
        favour = np.square(weights)
        parent = self._tried[self._rng.choice(len(favour), p=favour / favour.sum())]
        return self._space.vary(parent.setting, parent.best_epoch, _MEMBERS)

    def _seconds(self, shape: Shape, knobs: list[Knobs]) -> float:
        """For a pack on one fold, from the time that a few batches of it take."""
        key = replace(shape, epochs=1, share=1.0, edges="quantile"), len(knobs)
        if key not in self._paces:
            train, count = self._data.train, _TIMED_BATCHES * shape.batch_size
            few = Rows(train.x[:count], train.y[:count])
            small = replace(self._data, train=few, validation=Rows(few.x[:8], few.y[:8]))
            runs = [
                Setting(replace(key[0], epochs=_TIMED_EPOCHS), each, 0).run(1, 0) for each in knobs
            ]
            ends: dict[int, float] = {}
            for event in train_on(runs, small, self._stages.machine, self._must_stop):
                if isinstance(event, EpochDone):
                    ends[event.point.epoch] = event.point.seconds
                if len(ends) == _TIMED_EPOCHS:
                    break  # before the weights are saved and the network is traced
            self._paces[key] = min(np.diff([0, *ends.values()]), default=np.inf) / len(few.y)
        return (
            self._correction
            * self._paces[key]
            * len(self._data.train.y)
            * shape.share
            * shape.epochs
        )

    def _fit_in(self, proposal: Proposal, seconds: float, must: bool) -> Proposal | None:
        """Give up members, then epochs, then rows, until the round takes no longer than this."""
        shape, knobs = proposal
        knobs = knobs[: (MOST_RUNS - self._runs) // self._folds]
        if shape.bins and len(self._data.train.y) * 400 > _MOST_BINNED_VALUES:
            shape = replace(shape, bins=0)
        if not knobs:
            return None
        each = self._seconds(shape, knobs[:2]) * self._folds / len(knobs[:2])
        knobs = knobs[: max(1, int(seconds / each))]
        epochs = shape.epochs * seconds / (self._seconds(shape, knobs) * self._folds)
        if epochs >= 1 and (must or epochs >= shape.epochs / 4):
            return replace(shape, epochs=min(shape.epochs, int(epochs))), knobs
        if must:
            least = shape.batch_size / len(self._data.train.y)
            return replace(shape, epochs=1, share=min(1, float(f"{max(epochs, least):.2g}"))), knobs
        return None

    def _round(self, proposal: Proposal, seconds: float) -> None:
        left = (self._deadline - time.monotonic()) * _SAFETY
        fitted = self._fit_in(proposal, min(seconds, max(left, 0)), must=not self._runs)
        if fitted is None:
            return
        shape, knobs = fitted
        settings = [Setting(shape, each, int(self._rng.integers(2**31))) for each in knobs]
        self._notes.rounds.append(settings)
        began = time.monotonic()
        self._train(settings)
        self._correct_paces(shape, knobs, time.monotonic() - began)

    def _train(self, settings: list[Setting]) -> None:
        """A pack on every fold. The very first may pass the deadline, or there is no model."""
        reporter, ends = self._stages.reporter, []
        for fold in range(self._folds):
            stages = (
                replace(self._stages, cancelled=self._must_stop) if self._runs else self._stages
            )
            if stages.cancelled():
                return
            self._notes.seconds = time.monotonic() - self._began
            reporter.take_notes(self._notes.model_dump(mode="json"))
            runs = [setting.run(self._folds, fold) for setting in settings]
            self._runs += len(runs)
            by_id = dict(zip(reporter.add_runs(runs), runs, strict=True))
            ends.append(stages.train_in_memory(by_id, self._data))
        for setting, *bag in zip(settings, *ends, strict=True):
            self._remember(setting, bag)

    def _correct_paces(self, shape: Shape, knobs: list[Knobs], seconds: float) -> None:
        """A few timed batches leave out binning, storing and the noise of a busy machine."""
        error = seconds / (self._seconds(shape, knobs) * self._folds)
        self._correction *= sqrt(error)

    def _remember(self, setting: Setting, bag: list[FinishedRun]) -> None:
        kept = [end.outcome.best for end in bag if end.outcome and end.outcome.best]
        if len(kept) == self._folds:
            folds = [Predicted.of(end.held_out()) for end in bag]
            pooled = combine(folds, [1] * len(folds))
            best_epoch = float(np.median([best.epoch for best in kept]))
            self._tried.append(_Tried(setting, best_epoch, evidence(pooled)))
