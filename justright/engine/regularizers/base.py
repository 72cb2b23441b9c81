"""The places in a training step where a regularizer can act."""

from collections.abc import Callable
from typing import Generic, TypeVar

from torch import Tensor

from justright.engine.feed import Batch
from justright.engine.layout import Parameters
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.spec.regularizers import RegularizerBase

S = TypeVar("S", bound=RegularizerBase)


class Hooks:
    """Acts on a whole pack. The hooks are in the order of a step, and by default do nothing."""

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.weights = pack.parameters("current").weights  # (k, weights)

    def perturb_batch_(self, batch: Batch, step: Step) -> None:
        """Change the rows or the targets."""

    def perturb_weights(self, weights: Tensor, step: Step) -> Tensor:
        """The weights at which the gradient is taken."""
        return weights

    def hidden_mask(self, step: Step, rows: int, layer: int, units: int) -> Tensor | None:
        """Multipliers (k, units, rows) of a hidden layer's outputs."""
        return None

    def before_update_(self, gradient: Tensor, step: Step) -> None:
        """Add to the weights' gradient, or shrink the weights."""

    def after_update_(self, step: Step) -> None:
        """Project, threshold or record the new weights."""

    def end_epoch(self, parameters: Parameters) -> Parameters:
        """The parameters to score and keep. It must change nothing in the pack."""
        return parameters

    def penalty(self, weights: Tensor) -> Tensor | float:
        """This regularizer's term of the loss, as (k, 1)."""
        return 0.0

    def begin_phase_(self, place: int) -> None:
        """The member at this place starts its next phase, from its best weights."""


class Regularizer(Hooks, Generic[S]):
    """Hooks that a spec asks for. Members that did not get its neutral settings."""

    spec: type[S]

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self.settings = [member.spec.regularizer(self.spec) for member in pack.members]

    def column(self, pick: Callable[[S], float]) -> Tensor:
        """A setting of each member, as (k, 1)."""
        return self.pack.column([pick(settings) for settings in self.settings])
