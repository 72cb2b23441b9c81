"""What a lesson works with: seeded random numbers, the trainer, and a way to be stopped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from justright.curve import EpochDone, Point
from justright.data.arrays import TrainingData
from justright.engine.evaluation import predict
from justright.engine.pack import Pack
from justright.engine.procedure import Procedure
from justright.engine.randomness import generator
from justright.engine.trainer import Trainer
from justright.errors import Cancelled, JobFailed
from justright.spec.networks import Linear, Mlp
from justright.spec.regularizers import RegularizerSpec
from justright.spec.runs import RunSpec, Training

Array = NDArray[Any]


@dataclass(frozen=True)
class Fits:
    """A pack, trained to its last epoch."""

    pack: Pack
    points: list[list[Point]]  # of each member
    path: Array  # of linear models: (epochs, k, inputs + 1), with the bias last

    def curve(self, name: str, member: int = 0) -> Array:
        return np.array([getattr(point, name) for point in self.points[member]])

    @property
    def epochs(self) -> Array:
        return self.curve("epoch")

    @property
    def weights(self) -> Array:
        """Of linear models at the end: (k, inputs), without the bias."""
        return self.path[-1, :, :-1]


@dataclass(frozen=True)
class Lab:
    seed: int
    cancelled: Callable[[], bool]

    def rng(self, purpose: str) -> np.random.Generator:
        """Streams for different purposes are independent."""
        return generator(self.seed, f"lesson {purpose}")

    def poll(self) -> None:
        if self.cancelled():
            raise Cancelled

    def run_spec(
        self, *regularizers: RegularizerSpec, width: int = 0, member: int = 0, **training: Any
    ) -> RunSpec:
        """Two hidden layers of this width, or else a linear model. Members differ in seed."""
        return RunSpec(
            seed=int(self.rng(f"member {member}").integers(2**53)),
            network=Mlp(hidden=(width, width)) if width else Linear(),
            # bf16 would make the result depend on which worker takes the job.
            training=Training(precision="fp32", **training),
            regularizers=regularizers,
        )

    def train(self, runs: Sequence[RunSpec], data: TrainingData) -> Fits:
        """On the CPU, with no early stopping."""
        trainer = Trainer(
            runs, data, cancelled=self.cancelled, procedure=Procedure(stops_early=False)
        )
        points: list[list[Point]] = [[] for _ in runs]
        path = []
        for event in trainer.run():
            if isinstance(event, EpochDone):
                points[event.member].append(event.point)
                if event.member == 0 and trainer.pack.network.is_linear:
                    path.append(torch.cat(trainer.pack.parameters("current"), dim=1).numpy())
            elif event.outcome.stop_reason == "cancelled":
                raise Cancelled
            elif event.outcome.stop_reason == "diverged":
                raise JobFailed("A network of this lesson diverged. Try another seed.")
        return Fits(trainer.pack, points, np.array(path, dtype=np.float64))

    def log_probabilities(self, fits: Fits, x: Array) -> Array:
        """(k, classes, rows)."""
        logits = predict(fits.pack, fits.pack.parameters("current"), torch.from_numpy(x), self.poll)
        return logits.double().log_softmax(1).numpy()
