"""Han's second stage: the weights of a layer share a few values, which are then retrained."""

import torch
from torch import Tensor

from justright.engine.compression.survivors import Survivors, means, short, sums
from justright.engine.layout import Parameters
from justright.engine.optimizers import Step
from justright.engine.pack import Pack
from justright.engine.regularizers.base import Hooks

_LLOYD_ROUNDS = 30
_CENTROID_STEP = 1 / 32  # of the layer's typical weight: how finely a centroid is stored


class SharedValues(Hooks):
    """Each weight gets its centroid's gradient, the sum over the members, so they move as one."""

    def __init__(self, pack: Pack, values: int) -> None:
        super().__init__(pack)
        self._survivors = survivors = Survivors.of(pack)
        self._count = values * survivors.layer_count
        self._codes = pack.tensor("sharing.codes", lambda: self._tie_(values))[0]

    def _tie_(self, values: int) -> Tensor:
        survivors = self._survivors
        codes = survivors.layers * values
        for layer in set(survivors.layers.tolist()):
            inside = survivors.layers == layer
            codes[inside] += k_means(survivors.initial[inside], values)
        self.weights[0, survivors.places] = means(survivors.initial, codes, self._count)[codes]
        return codes[None]

    def before_update_(self, gradient: Tensor, step: Step) -> None:
        places = self._survivors.places
        summed = sums(gradient[0, places], self._codes, self._count)
        gradient.zero_()[0, places] = summed[self._codes]

    def end_epoch(self, parameters: Parameters) -> Parameters:
        places, weights = self._survivors.places, torch.zeros_like(parameters.weights)
        centroids = means(parameters.weights[0, places], self._codes, self._count)[self._codes]
        step = short(self._survivors.typical_size() * _CENTROID_STEP)
        weights[0, places] = (centroids / step).round_() * step
        return parameters._replace(weights=weights)


def k_means(values: Tensor, count: int) -> Tensor:
    """Each value's cluster. Evenly spaced starts keep the few large weights apart, as Han found."""
    centroids = torch.linspace(values.min(), values.max(), count, device=values.device)
    for _ in range(_LLOYD_ROUNDS):
        codes = torch.bucketize(values, (centroids[1:] + centroids[:-1]) / 2)
        is_used = torch.bincount(codes, minlength=count) > 0
        centroids = means(values, codes, count).where(is_used, centroids)
    return codes
