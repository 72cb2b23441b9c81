"""What a pack reports while it trains. Members are numbered by their place in the pack."""

from collections.abc import Mapping
from dataclasses import dataclass

from justright.curve import EpochDone, RunOutcome

__all__ = ["EpochDone", "RunDone"]


@dataclass(frozen=True)
class RunDone:
    member: int
    outcome: RunOutcome
    files: Mapping[str, bytes]  # to be stored with the run, by name
