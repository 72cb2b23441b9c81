"""The search of an `auto` job: rounds of settings, each bagged over folds, until time is up."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import sqrt
from pathlib import Path

import numpy as np

from justright.analysis.ensembles import Floats, Predicted, combine
from justright.analysis.held_out import HeldOut
from justright.auto.selection import evidence, select
from justright.auto.settings import Knobs, Proposal, Setting, Shape, Space
from justright.data.arrays import Rows, TrainingData
from justright.data.folder import read_info
from justright.data.loading import load_training_data
from justright.data.subsets import safe_folds
from justright.pipeline.events import EpochDone, RunDone, RunsAdded
from justright.pipeline.finishing import HELD_OUT_FILE
from justright.pipeline.training import Machine, train_on
from justright.spec.jobs import AutoJob

Event = RunsAdded | EpochDone | RunDone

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


def search(
    spec: AutoJob,
    dataset_folder: Path,
    machine: Machine,
    cancelled: Callable[[], bool],
    began: float,
) -> Iterator[Event]:
    """`began` is when the budget started to run, by time.monotonic."""
    data = load_training_data(dataset_folder)
    most_folds = safe_folds(read_info(dataset_folder), data)
    return Search(spec, data, machine, cancelled, began, most_folds).run()


class Search:
    def __init__(
        self,
        spec: AutoJob,
        data: TrainingData,
        machine: Machine,
        cancelled: Callable[[], bool],
        began: float,
        most_folds: int,
    ) -> None:
        self._data, self._machine, self._cancelled = data, machine, cancelled
        self._budget = spec.time_budget_s
        self._deadline = began + self._budget * (1 - _DELIVERY_SHARE) - _DELIVERY_SECONDS
        self._rng = np.random.default_rng(spec.seed)
        self._space = Space(data, self._rng)
        self._tried: list[_Tried] = []
        self._runs = 0
        self._folds, self._most_folds = 1, most_folds
        self._correction = 1.0
        self._paces: dict[tuple[Shape, int], float] = {}

    def run(self) -> Iterator[Event]:
        first, *others = self._space.openings()
        self._folds = self._choose_folds(first)
        # Where time is short, one network that is trained well beats several that are not.
        yield from self._round(first, self._opening_seconds(first, most=0.6), must=True)
        for proposal in others:
            yield from self._round(proposal, self._opening_seconds(proposal, most=0.25))
        misses = 0
        while self._tried and misses < 4 and not self._must_stop():
            runs_before = self._runs
            yield from self._round(self._next_proposal(), _ROUND_SHARE * self._budget)
            misses = 0 if self._runs > runs_before else misses + 1

    def _opening_seconds(self, proposal: Proposal, most: float) -> float:
        """Enough for one member to train in full, up to this share of the budget."""
        shape, knobs = proposal
        share = self._seconds(shape, knobs[:1]) * self._folds / self._budget
        return min(max(share, _OPENING_SHARE), most) * self._budget

    def _must_stop(self) -> bool:
        return self._cancelled() or time.monotonic() > self._deadline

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
            for event in train_on(runs, small, self._machine, self._must_stop):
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

    def _round(self, proposal: Proposal, seconds: float, must: bool = False) -> Iterator[Event]:
        """Train a pack on every fold. With `must`, the job has nothing yet, so it always ends."""
        left = (self._deadline - time.monotonic()) * _SAFETY
        fitted = self._fit_in(proposal, min(seconds, max(left, 0)), must)
        if fitted is None:
            return
        shape, knobs = fitted
        settings = [Setting(shape, each, int(self._rng.integers(2**31))) for each in knobs]
        ends: list[list[RunDone]] = [[] for _ in settings]
        began = time.monotonic()
        for fold in range(self._folds):
            stop = self._cancelled if must and fold == 0 else self._must_stop
            if stop():
                return
            runs, first = [setting.run(self._folds, fold) for setting in settings], self._runs
            self._runs += len(runs)
            yield RunsAdded(runs)
            for event in train_on(runs, self._data, self._machine, stop):
                if isinstance(event, RunDone):
                    ends[event.member].append(event)
                    yield replace(event, member=first + event.member)
                else:
                    yield event._replace(member=first + event.member)
        self._correct_paces(shape, knobs, time.monotonic() - began)
        for setting, bag in zip(settings, ends, strict=True):
            self._remember(setting, bag)

    def _correct_paces(self, shape: Shape, knobs: list[Knobs], seconds: float) -> None:
        """A few timed batches leave out binning, storing and the noise of a busy machine."""
        error = seconds / (self._seconds(shape, knobs) * self._folds)
        self._correction *= sqrt(error)

    def _remember(self, setting: Setting, bag: list[RunDone]) -> None:
        kept = [end.outcome.best for end in bag if end.outcome.best]
        if len(kept) == self._folds:
            folds = [Predicted.of(HeldOut.from_bytes(end.files[HELD_OUT_FILE])) for end in bag]
            pooled = combine(folds, [1] * len(folds))
            best_epoch = float(np.median([best.epoch for best in kept]))
            self._tried.append(_Tried(setting, best_epoch, evidence(pooled)))
