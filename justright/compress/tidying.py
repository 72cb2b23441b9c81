"""Make trained tensors cheap to code: drop what no output depends on, and round the rest."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from justright.spec.networks import LeNet5, Linear, Mlp, NetworkSpec

Tensors = dict[str, NDArray[Any]]


def drop_dead_units(network: NetworkSpec, tensors: Mapping[str, NDArray[Any]]) -> Tensors:
    """Zero the units that nothing reads, and move those that read nothing into the next biases."""
    tidy = {name: tensor.copy() for name, tensor in tensors.items()}
    chain = [(tidy[f"{name}.weight"], tidy[f"{name}.bias"]) for name in _chain(network)]
    is_silu = isinstance(network, Mlp) and network.activation == "silu"
    for (weight, bias), (above, above_bias) in pairwise(chain):
        constant = ~weight.reshape(len(weight), -1).any(axis=1)
        outputs = bias * expit(bias) if is_silu else np.maximum(bias, 0)
        by_unit = above.reshape(len(above), len(weight), -1)
        above_bias += by_unit[:, constant].sum(axis=2) @ outputs[constant]
        by_unit[:, constant] = 0
    for (weight, bias), (above, _) in reversed(list(pairwise(chain))):
        unread = ~above.reshape(len(above), len(weight), -1).any(axis=(0, 2))
        weight[unread], bias[unread] = 0, 0
    return tidy


def _chain(network: NetworkSpec) -> list[str]:
    """The layers, if each feeds only the next and pads nothing."""
    if isinstance(network, Linear | Mlp):
        return [f"layers.{layer}" for layer in range(len(network.hidden) + 1)]
    if isinstance(network, LeNet5):
        return ["conv1", "conv2", *(["hidden"] if network.units else []), "head"]
    return []


def drop_unread_ramps(tensors: Mapping[str, NDArray[Any]]) -> Tensors:
    """Ramps are the first layer's last inputs."""
    first = tensors["layers.0.weight"]
    plain = first.shape[1] - len(tensors["ramps.column"])
    read = first[:, plain:].any(axis=0)
    ramps = {name: each[read] for name, each in tensors.items() if name.startswith("ramps.")}
    inputs = np.concatenate([np.ones(plain, bool), read])
    return {**tensors, **ramps, "layers.0.weight": np.ascontiguousarray(first[:, inputs])}


def on_grid(tensors: Mapping[str, NDArray[Any]], names: Sequence[str], share: float) -> Tensors:
    """Round these tensors to steps of at most `share` times their typical value."""
    return {**tensors, **{name: _rounded(name, tensors[name], share) for name in names}}


def _rounded(name: str, tensor: NDArray[Any], share: float) -> NDArray[Any]:
    if not tensor.any():
        return tensor
    if name.endswith("running_var"):  # a small variance matters as much as a large one
        return with_digits(tensor, int(np.ceil(-np.log2(share))) + 1)
    typical = np.sqrt(np.square(tensor[tensor != 0], dtype=np.float64).mean())
    step = 2 ** np.floor(np.log2(typical * share))
    return np.asarray(np.rint(tensor / step) * step, np.float32)


def with_digits(tensor: NDArray[Any], digits: int) -> NDArray[Any]:
    """Rounded to this many binary digits."""
    fraction, exponent = np.frexp(tensor)
    return np.asarray(np.ldexp(np.rint(fraction * 2**digits), exponent - digits), np.float32)
