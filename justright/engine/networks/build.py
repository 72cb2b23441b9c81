"""From a network's spec to the network."""

from math import prod

import torch

from justright.data.arrays import TrainingData
from justright.engine.networks import convolutional
from justright.engine.networks.base import Network
from justright.engine.networks.dense import Dense
from justright.engine.networks.modules import ModuleNetwork
from justright.engine.networks.pretrained import FineTuned
from justright.spec.networks import LeNet5, Linear, Mlp, NetworkSpec, Pretrained, ResNet


def build_network(spec: NetworkSpec, data: TrainingData, device: torch.device) -> Network:
    shape, outputs = data.train.x.shape[1:], data.outputs
    match spec:
        case Linear() | Mlp():
            return Dense(prod(shape), spec, outputs)
        case LeNet5():
            products = sum(map(prod, spec.layers(shape[0], outputs)))
            widest = max(spec.filters[0] * 24 * 24, spec.filters[1] * 8 * 8, spec.units)
            network = ModuleNetwork(convolutional.LeNet5(spec, shape[0], outputs), products, widest)
        case ResNet():
            values = spec.width * prod(spec.seen_size(*shape[1:]))
            products = 2 * 9 * spec.width * values * len(spec.block_widths)
            network = ModuleNetwork(convolutional.ResNet(spec, shape, outputs), products, values)
        case Pretrained():
            network = FineTuned(spec, data, outputs)
    network.module.to(device)
    return network
