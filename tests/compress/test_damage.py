"""A file that is not as it was written gets a clear error, in bounded time and memory."""

import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

from justright.compress.description import code_network, code_preprocessing
from justright.compress.file import CodedModel, decode, encode
from justright.compress.frame import MAGIC, body_of, framed
from justright.compress.stream import Writer
from justright.data.preprocessing import ClassTarget
from justright.errors import InvalidInput
from justright.spec.networks import LeNet5, Linear, Mlp, ResNet
from tests.compress.models import CODERS, MNIST, SHOPS, examples

EXAMPLES = examples()
CONTENT = encode(EXAMPLES["lenet"])


def described(network, preprocessing):
    """A file with a right checksum, which ends after its description."""
    writer = Writer()
    code_network(writer, network)
    code_preprocessing(writer, preprocessing)
    writer.flag(False, "ramps", 0.2)
    writer.raw(b"\xff" * 8, 8)
    writer.work = 0
    return framed(writer.finish())


def test_no_file_starts_another():
    for size in range(len(CONTENT)):
        with pytest.raises(InvalidInput, match=r"m\.jrz is cut short.*Download it again"):
            decode(CONTENT[:size], "m.jrz")
    with pytest.raises(InvalidInput, match="goes on past its end"):
        decode(CONTENT + b"\0")


def test_every_flipped_bit_is_noticed():
    for bit in range(8 * len(CONTENT)):
        with pytest.raises(InvalidInput):
            decode((int.from_bytes(CONTENT) ^ 1 << bit).to_bytes(len(CONTENT)))


def test_other_files_and_newer_versions_are_refused_by_name():
    with pytest.raises(InvalidInput, match=r"rows\.csv is no compressed model"):
        decode(b"size,age\n1,2\n", "rows.csv")
    with pytest.raises(InvalidInput, match="of version 2, and this justright reads version 1"):
        decode(MAGIC + b"\2" + CONTENT[3:])


@pytest.mark.parametrize("coder", CODERS)
@pytest.mark.parametrize("name", ["lenet", "table", "pretrained"])
def test_damage_under_a_fresh_checksum_gives_a_model_or_a_clear_error(name, coder, capfd):
    rng, body = np.random.default_rng(0), body_of(encode(EXAMPLES[name], coder), name)
    for place in rng.integers(len(body), size=15):
        for altered in (body[:place], body[:place] + rng.bytes(1) + body[place + 1 :]):
            with suppress(InvalidInput):
                decode(framed(altered))
    assert not capfd.readouterr().err  # where a panic in Rust would show


@pytest.mark.parametrize(
    ("network", "changes"),
    [
        (Mlp(hidden=(1_000_000,) * 32), {}),
        (LeNet5(), {"shape": (1, 2**20, 2**20)}),
        (ResNet(width=64, image_size=1024), {"shape": (1, 1024, 1024)}),
    ],
)
def test_a_few_bytes_cannot_claim_much_memory(network, changes):
    content = described(network, MNIST.model_copy(update=changes))
    tracemalloc.start()
    with pytest.raises(InvalidInput, match="claims more than a file of its size can hold"):
        decode(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(content) < 150
    assert peak < 2**20


def test_a_few_bytes_cannot_claim_a_long_description():
    category = SHOPS.features[2].model_copy(update={"categories": ["a" * 4000]})
    content = described(Linear(), SHOPS.model_copy(update={"features": [category] * 5000}))
    assert len(content) < 150
    with pytest.raises(InvalidInput, match="claims more than a file of its size can hold"):
        decode(content)


def test_a_huge_and_empty_network_is_padded_until_it_may_claim_that():
    shapes = {"layers.0.weight": (43_000, 784), "layers.1.weight": (10, 43_000)}
    shapes |= {"layers.0.bias": (43_000,), "layers.1.bias": (10,)}
    tensors = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    model = CodedModel(Mlp(hidden=(43_000,)), tensors, MNIST)
    assert 2000 < len(content := encode(model)) < 4000
    assert decode(content).tensors["layers.0.weight"].shape == (43_000, 784)


@pytest.mark.parametrize(
    ("network", "preprocessing", "reason"),
    [
        (LeNet5(), SHOPS, "cannot read a table"),
        (Linear(), SHOPS.model_copy(update={"features": []}), "no inputs"),
        (Linear(), MNIST.model_copy(update={"pixel_mean": (1, 2)}), "channels"),
        (
            Linear(),
            MNIST.model_copy(update={"target": ClassTarget(column="y", classes=["a", "a"])}),
            "a class twice",
        ),
    ],
)
def test_a_description_that_cannot_run_is_refused(network, preprocessing, reason):
    with pytest.raises(InvalidInput, match=reason):
        decode(described(network, preprocessing))
