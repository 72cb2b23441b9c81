"""One training step of a pack."""

from math import inf

import torch
from torch import Tensor
from torch.linalg import vector_norm

from justright.engine.feed import Batch
from justright.engine.layout import Parameters
from justright.engine.muon import Muon
from justright.engine.optimizers import Adam, Optimizer, Sgd, Step
from justright.engine.pack import Pack
from justright.engine.procedure import PLAIN, Procedure
from justright.engine.regularizers.registry import build_regularizers

_OPTIMIZERS: dict[str, type[Optimizer]] = {"adam": Adam, "sgd": Sgd, "muon": Muon}


class Stepper:
    def __init__(self, pack: Pack, procedure: Procedure = PLAIN) -> None:
        self.pack = pack
        self._parameters = pack.parameters("current")
        self._gradient = Parameters(*map(torch.zeros_like, self._parameters))
        self._optimizer = _OPTIMIZERS[pack.members[0].spec.training.optimizer](pack, self._gradient)
        self._regularizers = [*build_regularizers(pack), *(make(pack) for make in procedure.hooks)]
        clips = [member.spec.training.clip_norm or inf for member in pack.members]
        self._clip = pack.column(clips) if min(clips) < inf else None

    def rates(self, index: int, rows: int) -> list[float]:
        steps = self.pack.feed.steps_per_epoch
        return [member.learning_rate(index, steps, rows) for member in self.pack.members]

    def step_(self, batch: Batch, index: int) -> None:
        step = Step(index, self.rates(index, batch.x.shape[1]), self._optimizer)
        self._fill_gradient_(batch, step)
        if self._clip is not None:
            self._clip_gradient_(self._clip)
        for regularizer in self._regularizers:
            regularizer.before_update_(self._gradient.weights, step)
        self._optimizer.update_(step)
        for regularizer in self._regularizers:
            regularizer.after_update_(step)

    def _fill_gradient_(self, batch: Batch, step: Step) -> None:
        rows, weights = batch.x.shape[1], self._parameters.weights
        for regularizer in self._regularizers:
            regularizer.perturb_batch_(batch, step)
            weights = regularizer.perturb_weights(weights, step)

        def masks(layer: int, units: int) -> Tensor | None:
            found = (each.hidden_mask(step, rows, layer, units) for each in self._regularizers)
            return next((mask for mask in found if mask is not None), None)

        parameters = self._parameters._replace(weights=weights)
        outputs, backward = self.pack.network.forward(parameters, batch.x, masks, step.index)
        # Log loss and ½·MSE have the same gradient at the outputs: prediction minus target.
        predicted = outputs.softmax(1) if self.pack.feed.classes else outputs
        backward(predicted.sub_(batch.targets).div_(rows), self._gradient)

    def _clip_gradient_(self, limit: Tensor) -> None:
        """Each member by its own length, or one that diverged would spoil the rest."""
        weights, biases, _ = self._gradient
        length = torch.hypot(*(vector_norm(g, dim=1, keepdim=True) for g in (weights, biases)))
        factor = (limit / length).clamp_(max=1)
        weights.mul_(factor)
        biases.mul_(factor)

    def end_epoch(self) -> Parameters:
        """The parameters to score and keep."""
        parameters = self._parameters
        for regularizer in self._regularizers:
            parameters = regularizer.end_epoch(parameters)
        return parameters

    def penalty(self, weights: Tensor) -> Tensor:
        total = torch.zeros_like(weights[:, :1])
        for regularizer in self._regularizers:
            total += regularizer.penalty(weights)
        return total[:, 0]

    def begin_phase_(self, place: int) -> None:
        self._parameters.member(place).copy_(self.pack.parameters("best").member(place))
        for regularizer in self._regularizers:
            regularizer.begin_phase_(place)
