"""From a network's spec to the network."""

from math import prod

from justright.data.arrays import TrainingData
from justright.engine.networks.base import Network
from justright.engine.networks.dense import Dense
from justright.spec.networks import NetworkSpec


def build_network(spec: NetworkSpec, data: TrainingData) -> Network:
    outputs = data.classes or data.train.y.shape[1]
    return Dense(prod(data.train.x.shape[1:]), spec.hidden, outputs)
