"""Models to code. Their values come from integer arithmetic, so they are the same anywhere."""

from math import prod

import numpy as np

from justright.compress.file import CodedModel
from justright.compress.layout import slots
from justright.data.images.preprocessing import ImagePreprocessing
from justright.data.preprocessing import (
    CategoryFeature,
    ClassTarget,
    DateFeature,
    NumberFeature,
    NumberTargets,
    Preprocessing,
    Scale,
)
from justright.data.text import CategoryRules
from justright.spec.networks import LeNet5, Linear, Mlp, Pretrained, ResNet

CODERS = ["plain", "huffman", "range"]
DIGITS = ClassTarget(column="y", classes=list("0123456789"))
MNIST = ImagePreprocessing(
    shape=(1, 28, 28), value_range=None, pixel_mean=(32,), pixel_scale=(80,), target=DIGITS
)
TINY_LENET = LeNet5(filters=(4, 8), units=0)


def number(column, center=0.0, spread=1.0):
    scale = Scale(center=center, spread=spread)
    return NumberFeature(column=column, decimal=".", scale=scale, flags_missing=False)


SHOPS = Preprocessing(
    features=[
        number("size", 0.1, 1e-3),
        number("size 2", -40, 7),
        CategoryFeature(
            column="Stadt",
            categories=["köln", "NA", "東京"],
            flags_other=True,
            flags_missing=False,
            rules=CategoryRules(not_missing=["NA"]),
        ),
        DateFeature(
            column="opened",
            order="day_first",
            scale=Scale(center=18_688, spread=256),
            flags_missing=True,
            cycles=["week"],
        ),
    ],
    target=NumberTargets(
        scales={"sales": Scale(center=5e9, spread=8e8), "staff": Scale(center=5, spread=2.25)}
    ),
)


def scrambled(shape, seed):
    """Numbers below 2¹⁶ that look random."""
    state = np.arange(prod(shape), dtype=np.uint64) + np.uint64(seed * 1_000_003 + 1)
    for _ in range(2):
        state = (state ^ state >> 29) * np.uint64(0xBF58476D1CE4E5B9)
    return (state >> 48).astype(np.int64).reshape(shape)


def sparse(shape, seed, percent, levels=(1, 1, 1, 2, 2, 3, 5)):
    """Neighbours share their sign and often their fate, and every fifth unit is dead."""
    count = prod(shape)
    runs = scrambled((count,), seed).repeat(2)[:count].reshape(shape)
    sizes = np.array(levels)[scrambled(shape, seed + 100) % len(levels)] * 3 / 64
    tensor = np.where(runs % 100 < percent, sizes * (1 - 2 * (runs >> 15)), 0)
    tensor[4::5] = 0
    return tensor.astype(np.float32)


def filled(network, preprocessing, percent, calibration=(), ramps=None, **options):
    tensors = {
        slot.name: sparse(slot.shape, seed, percent, **options)
        for seed, slot in enumerate(slots(network, preprocessing, ramps))
    }
    if ramps is not None:
        tensors["ramps.column"] = np.arange(ramps) % 2
    return CodedModel(network, tensors, preprocessing, calibration)


def examples():
    """Between them, they use every part of the format."""
    wide = MNIST.model_copy(update={"shape": (1, 96, 96)})
    table = filled(Mlp(hidden=(9,), input_scale=True), SHOPS, 90, (2.0**30, 1.5), ramps=3)
    table.tensors["layers.1.weight"] = (scrambled((2, 9), 7) / 77_777).astype(np.float32)
    listed = {"backbone.token": sparse((1, 1, 6), 1, 70), "head.weight": sparse((10, 6), 2, 50)}
    return {
        "lenet": filled(TINY_LENET, MNIST, 12, (1.25,)),
        "mlp": filled(Mlp(hidden=(12, 20)), MNIST, 8, (0.75,), levels=(37, 37, 90, 201)),
        "resnet": filled(ResNet(width=2), MNIST, 20),
        "wide": filled(Linear(), wide, 1),
        "table": table,
        "pretrained": CodedModel(Pretrained(), listed, MNIST),
    }


def assert_same(decoded, model):
    assert decoded.network == model.network
    assert decoded.calibration == model.calibration
    assert decoded.tensors.keys() == model.tensors.keys()
    for name, tensor in model.tensors.items():
        found = decoded.tensors[name]
        assert (found.dtype, found.shape) == (tensor.dtype, tensor.shape), name
        assert found.tobytes() == np.where(tensor == 0, 0, tensor).tobytes(), name
