"""What goes into a file comes out of it, and costs what it should."""

from dataclasses import replace
from math import log2
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from justright.compress.description import UNREAD, code_preprocessing, compact
from justright.compress.fields import Fields
from justright.compress.file import CodedModel, decode, encode, recalibrated
from justright.compress.stream import Reader, Writer
from justright.data.preprocessing import Preprocessing
from justright.spec.networks import Linear, Mlp, Pretrained
from tests.compress.models import (
    CODERS,
    DIGITS,
    MNIST,
    SHOPS,
    TINY_LENET,
    assert_same,
    examples,
    filled,
    number,
)

GOLDEN = Path(__file__).parent / "golden"
EXAMPLES = examples()
quickly = settings(max_examples=30, deadline=None, derandomize=True, database=None)

any_bits = st.integers(0, 2**32 - 1).map(lambda bits: np.uint32(bits).view(np.float32))
on_grid = st.integers(-6, 6).map(lambda multiple: multiple * 0.375)
few_values = st.sampled_from([0.0, -0.0, 1e-45, 0.1, -0.3, 3e38]).map(np.float32)
shapes = array_shapes(min_dims=0, max_dims=5, min_side=0, max_side=5) | st.just((7, 300))
tensors = st.sampled_from([any_bits, on_grid, few_values, st.floats(width=32)]).flatmap(
    lambda values: arrays(np.float32, shapes, elements=values, fill=st.just(0) | values)
)
texts = st.text(max_size=6) | st.sampled_from(["x9", "x10", "A", "B", "kind", "column"])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e308, 1e308) | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=12,
)


def pixels(count):
    features = [number(f"pixel{n + 1}", 8 * (n % 9), 64 + 8 * (n % 4)) for n in range(count)]
    return Preprocessing(features=features, target=DIGITS)


@pytest.mark.parametrize("coder", CODERS)
@quickly
@given(st.lists(tensors, min_size=1, max_size=3))
def test_any_tensors_come_back_bit_for_bit(coder, tensors):
    model = CodedModel(Pretrained(), {f"t{n}": each for n, each in enumerate(tensors)}, MNIST)
    assert_same(decode(encode(model, coder)), model)


@quickly
@given(json_values, json_values, st.binary(max_size=9))
def test_any_field_comes_back_whatever_was_guessed_and_whatever_follows(value, guess, after):
    Fields(writer := Writer(), {}).code(value, "field", [guess])
    assert Fields(Reader(writer.finish() + after), {}).code(None, "field", [guess]) == value


@pytest.mark.parametrize("coder", CODERS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_every_kind_of_model_comes_back(name, coder):
    decoded = decode(encode(EXAMPLES[name], coder))
    assert_same(decoded, EXAMPLES[name])
    assert decoded.preprocessing == EXAMPLES[name].preprocessing


@pytest.mark.parametrize(
    "file", [*(f"{name}.range" for name in EXAMPLES), "mlp.huffman", "table.plain"]
)
def test_files_of_version_1_still_decode(file):
    """If this fails, the format has changed: undo that, or give it a new version."""
    model, decoded = EXAMPLES[Path(file).stem], decode((GOLDEN / f"{file}.jrz").read_bytes())
    assert_same(decoded, model)
    assert decoded.preprocessing == model.preprocessing


def test_tensors_of_another_network_are_refused():
    with pytest.raises(ValueError, match=r"conv1\.weight"):
        encode(replace(EXAMPLES["lenet"], network=Linear()))


def description_bits(preprocessing):
    code_preprocessing(writer := Writer(), preprocessing)
    return writer.length


def test_a_small_network_for_digits_pays_few_bytes_beside_its_weights():
    assert len(encode(filled(TINY_LENET, MNIST, 0))) <= 20
    assert description_bits(MNIST) <= 40


def test_random_weights_cost_their_entropy_and_each_coder_beats_the_last():
    rng, model = np.random.default_rng(0), filled(Mlp(hidden=(60,)), MNIST, 0)
    chances = [0.003, 0.012, 0.97, 0.012, 0.003]
    model.tensors["layers.0.weight"][:40] = rng.choice(5, (40, 784), p=chances) / 4 - 0.5
    shares = np.unique_counts(model.tensors["layers.0.weight"][:40]).counts / (40 * 784)
    entropy = -40 * 784 * sum(share * log2(share) for share in shares) / 8
    plain, huffman, ranged = (len(encode(model, coder)) for coder in CODERS)
    assert plain > huffman > ranged
    assert entropy < ranged < entropy + 50


def test_patches_cost_far_less_than_scattered_weights():
    model = filled(Mlp(hidden=(20,)), MNIST, 0)
    weight, rng = model.tensors["layers.0.weight"], np.random.default_rng(0)
    for image in weight.reshape(20, 28, 28):
        for top, left in rng.integers(25, size=(5, 2)):
            image[top : top + 3, left : left + 3] = rng.choice([-1, 1])
    patches = len(encode(model))
    rng.shuffle(weight.ravel())
    assert patches < len(encode(model)) / 2


def test_calibrating_never_changes_the_size():
    for name, calibration in (("lenet", (1.2345678,)), ("table", (1e300, 0.1234567891))):
        model = replace(EXAMPLES[name], calibration=())
        content = recalibrated(before := encode(model), model, calibration)
        assert len(content) == len(before)
        assert content == encode(replace(model, calibration=calibration))
        assert decode(content).calibration == pytest.approx(calibration, 1e-3)
    assert decode(content).calibration[1] >= calibration[1]


def test_only_the_columns_that_are_read_pay_for_a_scale():
    model = filled(Linear(), pixels(784), 0)
    model.tensors["layers.0.weight"][0, 5] = 1
    content = encode(model)
    assert len(content) < 60
    expected = [each.model_copy(update={"scale": UNREAD}) for each in pixels(784).features]
    expected[5] = pixels(784).features[5]
    assert decode(content).preprocessing.features == expected


def test_a_column_that_only_a_ramp_reads_keeps_its_scale():
    model = filled(Linear(), SHOPS, 0, ramps=2)
    model.tensors["layers.0.weight"][0, -1] = 1
    first, second, *_ = decode(encode(model)).preprocessing.features
    assert (first.scale, second.scale) == (UNREAD, SHOPS.features[1].scale)


@quickly
@given(st.floats(-1e300, 1e300), st.floats(5e-324, 1e300))
def test_compact_scales_stay_close_and_stay_put(center, spread):
    exact = SHOPS.model_copy(update={"features": [number("size", center, spread)]})
    scale = (short := compact(exact)).features[0].scale
    assert scale.spread == pytest.approx(spread, 1 / 16)
    assert abs(scale.center - center) <= scale.spread / 16
    assert compact(short) == short
    assert exact.features[0].scale.center == center


def test_compact_scales_are_cheap():
    exact = MNIST.model_copy(update={"pixel_mean": (33.318,), "pixel_scale": (78.567,)})
    assert compact(exact) == MNIST
    assert description_bits(exact) > description_bits(MNIST) + 90
