"""A pack: the members that are still training, and every tensor that belongs to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from justright.engine.feed import Feed
from justright.engine.layout import Parameters
from justright.engine.member import Member
from justright.engine.networks.base import Network
from justright.engine.randomness import Draw, draw_for_members


@dataclass(frozen=True)
class Pack:
    """Whatever must outlast a step lives in `state`, with K first.

    The optimizer and the regularizers keep nothing of their own, so when members leave they are
    simply built again on the smaller pack.
    """

    network: Network
    feed: Feed
    members: list[Member]
    state: dict[str, Tensor]

    @classmethod
    def start(
        cls, network: Network, feed: Feed, members: list[Member], initial: Sequence[Parameters]
    ) -> "Pack":
        stacked = Parameters(
            *(torch.cat(parts).to(feed.device) for parts in zip(*initial, strict=True))
        )
        pack = cls(network, feed, members, {"initial_weights": stacked.weights.clone()})
        pack.parameters("current", lambda: stacked)
        pack.parameters("best", stacked.clone)
        return pack

    def only(self, places: list[int]) -> "Pack":
        state = {name: tensor[places] for name, tensor in self.state.items()}
        return Pack(self.network, self.feed, [self.members[place] for place in places], state)

    def tensor(self, name: str, make: Callable[[], Tensor]) -> Tensor:
        """The state of this name, made on first use."""
        if name not in self.state:
            self.state[name] = make()
        return self.state[name]

    def parameters(self, name: str, make: Callable[[], Parameters] | None = None) -> Parameters:
        """The parameters of this name, made on first use."""
        keys = [f"{name}.{part}" for part in Parameters._fields]
        if make and keys[0] not in self.state:
            self.state.update(zip(keys, make(), strict=True))
        return Parameters(*(self.state[key] for key in keys))

    def column(self, values: Sequence[float], dtype: torch.dtype = torch.float32) -> Tensor:
        """One value for each member, as (k, 1) on the device."""
        return torch.tensor(values, dtype=dtype, device=self.feed.device)[:, None]

    @property
    def seeds(self) -> list[int]:
        return [member.spec.seed for member in self.members]

    def draw(self, purpose: str, index: int, draw: Draw, count: int) -> Tensor:
        """(k, count) random values on the device."""
        return draw_for_members(self.seeds, purpose, index, draw, count).to(self.feed.device)
