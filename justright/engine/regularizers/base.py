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


class Regularizer(Generic[S]):
    """Acts on a whole pack. Members that did not ask for it get its neutral settings.

    The hooks are in the order of a step, and by default do nothing.
    """

    spec: type[S]

    def __init__(self, pack: Pack) -> None:
        self.pack = pack
        self.settings = [member.spec.regularizer(self.spec) for member in pack.members]
        self.weights = pack.parameters("current").weights  # (k, weights)

    def column(self, pick: Callable[[S], float]) -> Tensor:
        """A setting of each member, as (k, 1)."""
        return self.pack.column([pick(settings) for settings in self.settings])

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
        """The parameters to score and keep."""
        return parameters

    def penalty(self, weights: Tensor) -> Tensor | float:
        """This regularizer's term of the loss, as (k, 1)."""
        return 0.0

    def begin_phase_(self, place: int) -> None:
        """The member at this place starts its next phase, from its best weights."""
