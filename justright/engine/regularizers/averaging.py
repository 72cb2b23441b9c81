"""A moving average of the parameters, which is scored and kept in their place."""

from justright.engine.layout import Parameters
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.regularizers.base import Regularizer
from justright.spec import regularizers as specs


class WeightAveraging(Regularizer[specs.WeightAveraging]):
    """Σ decayᵗ⁻ⁱ·Φᵢ / Σ decayᵗ⁻ⁱ over the steps so far, so that the random start is not in it."""

    spec = specs.WeightAveraging

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self._current = pack.parameters("current")
        self._average = pack.parameters("average", self._current.clone)

    def after_update_(self, step: Step) -> None:
        share = self.column(lambda s: (1 - s.decay) / (1 - s.decay ** (step.index + 1)))
        for average, current in zip(self._average, self._current, strict=True):
            average.lerp_(current, share)

    def end_epoch(self, parameters: Parameters) -> Parameters:
        return self._average

    def begin_phase_(self, place: int) -> None:
        self._average.member(place).copy_(self._current.member(place))
