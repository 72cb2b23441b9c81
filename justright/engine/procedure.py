"""What a job may change about training, beyond what a run's spec says."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from torch import Tensor

from justright.data.arrays import Rows
from justright.engine.networks.base import Network
from justright.engine.pack import Pack
from justright.engine.regularizers.base import Hooks

MakeHooks = Callable[[Pack], Hooks]


@dataclass(frozen=True)
class Procedure:
    stops_early: bool = True  # off, the last epoch is kept
    initial: Mapping[str, Tensor] | None = None  # replaces the seeded start
    # Learnt in place of the training rows, which are then only scored. y is (rows, outputs).
    teaching: Rows | None = None
    # They act after the spec's regularizers, and are made anew whenever a member leaves.
    hooks: Sequence[MakeHooks] = ()
    # Trains other parameters than the weights, such as centroids, from which the weights follow.
    reparameterize: Callable[[Network], Network] = lambda network: network


PLAIN = Procedure()
