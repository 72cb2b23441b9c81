"""One member's course through training: its phases, learning rate, best epoch and patience."""

from dataclasses import dataclass, field
from math import cos, inf, pi

from justright.curve import Markers, Point, StopReason
from justright.spec.regularizers import DenseSparseDense
from justright.spec.runs import RunSpec

_MONITORED = {"calibrated_loss": "calibrated_loss", "loss": "val_loss", "error": "val_error"}


@dataclass(frozen=True)
class Phase:
    name: str | None
    max_epochs: int
    rate_factor: float = 1.0
    sparsity: float = 0.0


def plan_phases(spec: RunSpec) -> list[Phase]:
    epochs, dsd = spec.training.max_epochs, spec.regularizer(DenseSparseDense)
    if not dsd.sparsity:
        return [Phase(None, epochs)]
    third = epochs // 3
    return [
        Phase("dense", epochs - 2 * third),
        Phase("sparse", third, sparsity=dsd.sparsity),
        Phase("dense again", third, rate_factor=dsd.final_rate_factor),
    ]


@dataclass
class Lowest:
    """The lowest value so far. Of equal values, the earliest."""

    value: float = inf
    epoch: int | None = None

    def offer(self, value: float, epoch: int) -> bool:
        if value >= self.value:
            return False
        self.value, self.epoch = value, epoch
        return True


@dataclass
class Member:
    index: int  # its place in the pack as submitted, which departures do not change
    spec: RunSpec
    phases: list[Phase]  # the current one, then those to come
    stops_early: bool = True
    epochs_before_phase: int = 0
    best: Point | None = None
    monitored: Lowest = field(default_factory=Lowest)
    loss: Lowest = field(default_factory=Lowest)
    error: Lowest = field(default_factory=Lowest)

    @property
    def phase(self) -> Phase:
        return self.phases[0]

    def learning_rate(self, step: int, steps_per_epoch: int, rows: int) -> float:
        """The rate of a step counted from 0. Each phase has the whole schedule to itself."""
        training, phase = self.spec.training, self.phase
        rate = training.learning_rate * phase.rate_factor
        if training.batch_scaling:
            rate *= rows
        step -= self.epochs_before_phase * steps_per_epoch
        steps = phase.max_epochs * steps_per_epoch
        warmup = steps * training.warmup_epochs / training.max_epochs
        if step + 1 < warmup:
            return rate * (step + 1) / warmup
        if training.schedule == "constant":
            return rate
        done = max(step - warmup, 0) / (steps - warmup)
        return rate * (1 - done if training.schedule == "linear" else (1 + cos(pi * done)) / 2)

    def next_scoring(self, epochs_done: int) -> int:
        every = self.spec.training.score_every
        return min(
            (epochs_done // every + 1) * every, self.epochs_before_phase + self.phase.max_epochs
        )

    def observe(self, epoch: int, figures: dict[str, float]) -> bool:
        """Take in an epoch's usable figures, and say whether its weights are the ones to keep."""
        self.loss.offer(figures["val_loss"], epoch)
        self.error.offer(figures["val_error"], epoch)
        if not self.stops_early:
            self.monitored = Lowest()
        return self.monitored.offer(figures[_MONITORED[self.spec.early_stopping.monitor]], epoch)

    def markers(self, epoch: int) -> Markers:
        best = self.monitored.epoch
        return Markers(
            best_epoch=best,
            lowest_loss_epoch=self.loss.epoch,
            lowest_error_epoch=self.error.epoch,
            patience_left=best and max(self.spec.early_stopping.patience - (epoch - best), 0),
        )

    def end_of_phase(self, point: Point) -> StopReason | None:
        if point.patience_left == 0:
            return "patience"
        if point.epoch - self.epochs_before_phase >= self.phase.max_epochs:
            return "epoch_limit"
        return None

    def next_phase(self, epoch: int) -> None:
        self.phases = self.phases[1:]
        self.epochs_before_phase = epoch
        # Any usable epoch of the new phase beats the old best, which stands only until then.
        self.monitored.value = inf
