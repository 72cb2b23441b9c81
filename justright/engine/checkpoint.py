"""A pack between two steps. Random bits are keyed by the step, so they need no saving."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import safetensors.torch
import torch
from pydantic import ConfigDict, TypeAdapter
from torch import Tensor

from justright.engine.member import Member

_FORMAT_VERSION = 1
_PROGRESS = "progress.json"


@dataclass
class Progress:
    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    members: list[Member]  # those that are still training
    steps_done: int = 0
    epochs_done: int = 0  # trained and scored
    seconds: float = 0.0


_AS_JSON = TypeAdapter(Progress)


@dataclass(frozen=True)
class Checkpoint:
    progress: Progress
    state: Mapping[str, Tensor]  # the pack's

    def to_bytes(self) -> bytes:
        text = b"[%d,%s]" % (_FORMAT_VERSION, _AS_JSON.dump_json(self.progress))
        tensors = {name: tensor.cpu().contiguous() for name, tensor in self.state.items()}
        progress = torch.frombuffer(bytearray(text), dtype=torch.uint8)
        return safetensors.torch.save(tensors | {_PROGRESS: progress})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        state = safetensors.torch.load(content)
        version, progress = json.loads(state.pop(_PROGRESS).numpy().tobytes())
        if version != _FORMAT_VERSION:
            raise ValueError(f"it is of format {version}, and not {_FORMAT_VERSION}")
        return cls(_AS_JSON.validate_python(progress), state)

    def only(self, indices: Mapping[int, int]) -> "Checkpoint":
        """For a part of the pack. `indices` gives the new index of each member that is kept."""
        members = self.progress.members
        places = [place for place, member in enumerate(members) if member.index in indices]
        kept = [replace(members[place], index=indices[members[place].index]) for place in places]
        state = {name: tensor[places] for name, tensor in self.state.items()}
        return Checkpoint(replace(self.progress, members=kept), state)


class Checkpoints:
    """Where a pack's checkpoints go. These go nowhere."""

    def latest(self) -> Checkpoint | None:
        return None

    def is_due(self) -> bool:
        """Asked before every step."""
        return False

    def save(self, checkpoint: Checkpoint) -> None:
        """Its tensors are the pack's own, and change once this returns."""


NO_CHECKPOINTS = Checkpoints()
