"""What a pack reports while it trains. Members are numbered by their place in the pack."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from justright.curve import EpochDone, RunOutcome
from justright.spec.runs import RunSpec

__all__ = ["EpochDone", "RunDone", "RunsAdded"]


@dataclass(frozen=True)
class RunsAdded:
    """A task that plans as it goes has more members. They are numbered on from the last."""

    runs: Sequence[RunSpec]


@dataclass(frozen=True)
class RunDone:
    member: int
    outcome: RunOutcome
    files: Mapping[str, bytes]  # to be stored with the run, by name
