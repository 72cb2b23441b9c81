"""The trainer. It trains a pack of networks of one shape; a single run is a pack of one."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import isfinite, log

import torch
from torch import Tensor

from justright.curve import EpochDone, Point, RunOutcome, StopReason
from justright.data.arrays import TrainingData
from justright.engine.checkpoint import NO_CHECKPOINTS, Checkpoint, Checkpoints, Progress
from justright.engine.device import has_bf16
from justright.engine.evaluation import evaluate
from justright.engine.feed import Feed
from justright.engine.member import Member, plan_phases
from justright.engine.networks.base import Network
from justright.engine.networks.build import build_network
from justright.engine.pack import Pack
from justright.engine.procedure import PLAIN, Procedure
from justright.engine.stepper import Stepper
from justright.errors import Cancelled
from justright.spec.runs import RunSpec

# A train loss this many times that of guessing has diverged, even if it is still finite.
_DIVERGED = 100


@dataclass(frozen=True)
class Trained:
    """A member has left the pack."""

    member: int
    outcome: RunOutcome
    tensors: dict[str, Tensor] | None  # the kept epoch's, on the CPU; None if none was usable
    outputs: Tensor  # the kept epoch's on the validation rows, (outputs, rows), on the CPU
    weight_names: tuple[str, ...]  # which of them are regularized


def _fresh_pack(
    runs: Sequence[RunSpec], network: Network, feed: Feed, procedure: Procedure
) -> Pack:
    initial, stops_early = procedure.initial, procedure.stops_early
    starts = {
        seed: network.layout.flatten(initial) if initial else network.initial(seed)
        for seed in {run.seed for run in runs}
    }
    members = [Member(i, run, plan_phases(run), stops_early) for i, run in enumerate(runs)]
    return Pack.start(network, feed, members, [starts[run.seed] for run in runs])


class Trainer:
    def __init__(
        self,
        runs: Sequence[RunSpec],
        data: TrainingData,
        device: torch.device | str = "cpu",
        *,
        cancelled: Callable[[], bool] = lambda: False,
        procedure: Procedure = PLAIN,
        checkpoints: Checkpoints = NO_CHECKPOINTS,
    ) -> None:
        if len({run.pack_key for run in runs}) != 1:
            raise ValueError("The runs of a pack must share their pack_key")
        first, device = runs[0], torch.device(device)
        network = procedure.reparameterize(build_network(first.network, data, device))
        wants_bf16 = first.training.precision == "auto" and not network.is_linear
        dtype = torch.bfloat16 if wants_bf16 and has_bf16(device) else torch.float32
        feed = Feed(data, first.training.batch_size, device, dtype, procedure.teaching)
        if earlier := checkpoints.latest():
            progress = earlier.progress
            state = {name: tensor.to(device) for name, tensor in earlier.state.items()}
            pack = Pack(network, feed, progress.members, state)
        else:
            pack = _fresh_pack(runs, network, feed, procedure)
            progress = Progress(pack.members)
        self._checkpoints = checkpoints
        self._steps_done, self._epochs_done = progress.steps_done, progress.epochs_done
        self._steps_saved = progress.steps_done
        self._seconds_before, self._began = progress.seconds, time.perf_counter()
        self._procedure = procedure
        self._stepper = Stepper(pack, self._procedure)
        self._cancelled = cancelled
        self._target_scale = data.target_scale
        self._worst_loss = _DIVERGED * (log(data.classes) if data.classes else data.target_scale)

    @property
    def pack(self) -> Pack:
        return self._stepper.pack

    def run(self) -> Iterator[EpochDone | Trained]:
        """Train until every member has stopped, reporting as it goes."""
        self._began = time.perf_counter()
        while True:
            try:
                due = min(member.next_scoring(self._epochs_done) for member in self.pack.members)
                self._train_until(due)
                figures = self._score(due)
            except Cancelled:
                self._save()
                yield from (self._leave(i, "cancelled") for i in range(len(self.pack.members)))
                return
            self._epochs_done = due
            seconds, staying = self._seconds(), []
            for place, member in enumerate(self.pack.members):
                if member.next_scoring(due - 1) > due:
                    staying.append(place)  # scored only for another member's last epoch
                    continue
                point, stop = self._judge(place, figures[place], seconds)
                yield EpochDone(member.index, point)
                if stop:
                    yield self._leave(place, stop)
                else:
                    staying.append(place)
            if not staying:
                return
            if len(staying) < len(self.pack.members):
                self._stepper = Stepper(self.pack.only(staying), self._procedure)

    def _poll(self) -> None:
        if self._cancelled():
            raise Cancelled

    def _train_until(self, due: int) -> None:
        pack = self.pack
        while self._steps_done < due * pack.feed.steps_per_epoch:
            epoch, skip = divmod(self._steps_done, pack.feed.steps_per_epoch)
            for batch in pack.feed.epoch(pack.seeds, epoch, skip):
                self._poll()
                if self._checkpoints.is_due():
                    self._save()
                self._stepper.step_(batch, self._steps_done)
                self._steps_done += 1

    def _seconds(self) -> float:
        return self._seconds_before + time.perf_counter() - self._began

    def _save(self) -> None:
        if self._steps_done == self._steps_saved:
            return  # or a job that always dies at one step would seem to get on
        self._steps_saved = self._steps_done
        progress = Progress(self.pack.members, self._steps_done, self._epochs_done, self._seconds())
        self._checkpoints.save(Checkpoint(progress, self.pack.state))

    def _score(self, epoch: int) -> list[dict[str, float]]:
        """Each member's figures."""
        stepper, pack = self._stepper, self.pack
        self._scored = stepper.end_epoch()
        figures, self._outputs = evaluate(pack, self._scored, self._target_scale, self._poll)
        figures["penalty"] = stepper.penalty(self._scored.weights)
        last_step = epoch * pack.feed.steps_per_epoch - 1
        # One transfer from the device for the whole epoch.
        rows = torch.stack([figure.double() for figure in figures.values()], dim=1).tolist()
        return [
            dict(zip(figures, row, strict=True), learning_rate=rate)
            for row, rate in zip(rows, stepper.rates(last_step, pack.feed.batch_size), strict=True)
        ]

    def _judge(
        self, place: int, figures: dict[str, float], seconds: float
    ) -> tuple[Point, StopReason | None]:
        """Make a member's point, keep its weights if they are its best, and say if it stops."""
        member, epoch = self.pack.members[place], self._epochs_done
        finite = {name: value for name, value in figures.items() if isfinite(value)}
        usable = len(finite) == len(figures) and figures["train_loss"] <= self._worst_loss
        is_best = usable and member.observe(epoch, figures)
        point = Point(
            epoch=epoch,
            seconds=seconds,
            phase=member.phase.name,
            **dict(member.markers(epoch)),
            **finite,
        )
        if is_best:
            member.best = point
            self.pack.parameters("best").member(place).copy_(self._scored.member(place))
            self._best_outputs()[place] = self._outputs[place]
        if not usable:
            return point, "diverged"
        stop = member.end_of_phase(point)
        if stop and len(member.phases) > 1:
            member.next_phase(epoch)
            self._stepper.begin_phase_(place)
            return point, None
        return point, stop

    def _best_outputs(self) -> Tensor:
        shape = len(self.pack.members), self.pack.feed.outputs, len(self.pack.feed.validation.y)
        return self.pack.tensor(
            "best.outputs", lambda: torch.zeros(shape, device=self.pack.feed.device)
        )

    def _leave(self, place: int, reason: StopReason) -> Trained:
        member, layout = self.pack.members[place], self.pack.network.layout
        best = self.pack.parameters("best").member(place)
        outcome = RunOutcome(
            stop_reason=reason,
            stopped_epoch=self._epochs_done,
            best=member.best,
            device=str(self.pack.feed.device),
            precision="bf16" if self.pack.feed.dtype == torch.bfloat16 else "fp32",
            parameters=best.weights.numel() + best.biases.numel(),
            train_rows=self.pack.feed.rows,
        )
        tensors = {name: view[0].to("cpu", copy=True) for name, view in layout.views(best).items()}
        outputs = self._best_outputs()[place].to("cpu", copy=True)
        if member.spec.early_stopping.soften and member.best and member.best.temperature:
            head = list(layout.weights)[-1].removesuffix(".weight")
            for tensor in (outputs, tensors[f"{head}.weight"], tensors[f"{head}.bias"]):
                tensor /= max(member.best.temperature, 1)
        return Trained(
            member.index, outcome, tensors if member.best else None, outputs, tuple(layout.weights)
        )
