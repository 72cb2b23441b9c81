"""The Gaussian prior of shrinkage and PAC-Bayes, and a noisy model's distance from it."""

from collections.abc import Mapping, Sequence
from math import log2, prod, sqrt
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from justright.analysis.bounds import gaussian_kl
from justright.serving.bundle import DEVIATION

Tensors = Mapping[str, NDArray[Any]]

SIGMAS = tuple(2 ** (step / 4) for step in range(-52, 12))
BITS_PER_SIGMA = log2(len(SIGMAS))
_MEMBER = "members.0."


def nearest_sigma(sigma: float) -> float:
    return min(SIGMAS, key=lambda each: abs(log2(each / sigma)))


def layer_of(name: str) -> str:
    return name.rpartition(".")[0]


def random_means(shapes: Mapping[str, Sequence[int]], seed: int) -> dict[str, NDArray[Any]]:
    """A data-free prior's. Biases and the last layer have no symmetry to break, and stay 0."""
    rng, last = np.random.default_rng(seed), layer_of(list(shapes)[-1])
    means = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    for name, shape in shapes.items():
        if len(shape) > 1 and layer_of(name) != last:
            means[name][:] = rng.uniform(-1, 1, shape) * sqrt(6 / prod(shape[1:]))  # He's scale
    return means


def held_tensors(onnx_file: bytes) -> dict[str, NDArray[Any]]:
    """What the file itself computes with, by the names of a run's tensors."""
    return {
        each.name.removeprefix(_MEMBER): onnx.numpy_helper.to_array(each)
        for each in onnx.load_model_from_string(onnx_file).graph.initializer
        if each.name.startswith(_MEMBER)
    }


def noisy_names(tensors: Tensors) -> list[str]:
    return [name.removesuffix(DEVIATION) for name in tensors if name.endswith(DEVIATION)]


def sigma_of_each(names: Sequence[str], sigmas: Sequence[float]) -> dict[str, float]:
    """From one σ for all layers, or one for each."""
    layers = list(dict.fromkeys(map(layer_of, names)))
    by_layer = dict(zip(layers, np.broadcast_to(sigmas, len(layers)).tolist(), strict=True))
    return {name: by_layer[layer_of(name)] for name in names}


def divergence(tensors: Tensors, means: Tensors, sigmas: Sequence[float]) -> float:
    """KL(Q‖P) over all noisy tensors."""
    return sum(
        gaussian_kl(tensors[name], tensors[name + DEVIATION], means[name], sigma)
        for name, sigma in sigma_of_each(noisy_names(tensors), sigmas).items()
    )
