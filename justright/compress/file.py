"""A whole model as one small file, and back. docs/compressed-format.md describes the bytes."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite, prod
from typing import Annotated, Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, TypeAdapter

from justright.compress.description import UNREAD, code_network, code_preprocessing, without_scales
from justright.compress.fields import Fields
from justright.compress.frame import AGAIN, body_of, framed
from justright.compress.han import code_han
from justright.compress.layout import RAMP_COLUMNS, Slot, input_shape, output_count, slots
from justright.compress.ranged import RangedTensors
from justright.compress.stream import Damaged, Flags, Reader, Stream, Writer, require
from justright.data.images.preprocessing import ImagePreprocessing
from justright.data.loading import AnyPreprocessing
from justright.data.preprocessing import ClassTarget, Preprocessing
from justright.errors import InvalidInput
from justright.spec.networks import Linear, Mlp, NetworkSpec, Pretrained, ResNet

Coder = Literal["range", "huffman", "plain"]
Tensors = Mapping[str, NDArray[Any]]

_CODERS = get_args(Coder)
_LISTED = TypeAdapter(list[tuple[str, Annotated[tuple[NonNegativeInt, ...], Field(max_length=8)]]])
_WORK_PER_TENSOR = 4096


@dataclass(frozen=True)
class CodedModel:
    network: NetworkSpec
    tensors: Tensors  # by the engine's names, as in a run's weights file
    preprocessing: AnyPreprocessing
    calibration: tuple[float, ...] = ()  # the temperature, or each target's half width


def encode(model: CodedModel, coder: Coder = "range") -> bytes:
    """Lossless, but for the calibration's last digits and the scales that no weight needs."""
    writer = Writer()
    _code(writer, model, coder)
    return framed(writer.finish())


def decode(content: bytes, name: str = "the file") -> CodedModel:
    reader = Reader(body_of(content, name))
    try:
        with np.errstate(all="ignore"):
            return _code(reader, None, "range")
    except (Damaged, ValueError, IndexError, OverflowError) as error:
        reason = error if isinstance(error, Damaged) else "it describes no model"
        raise InvalidInput(f"{name} is damaged: {reason}. {AGAIN}") from error


def recalibrated(content: bytes, model: CodedModel, calibration: Sequence[float]) -> bytes:
    """The file of this model with another calibration. Its size stays the same."""
    packed = _packed(calibration, model.preprocessing)
    return framed(body_of(content, "the file")[: -len(packed)] + packed)


def _code(stream: Stream, model: CodedModel | None, coder: Coder) -> CodedModel:
    given = model.tensors if model else {}
    network = code_network(stream, model.network if model else None)
    preprocessing = code_preprocessing(stream, _needed_preprocessing(model) if model else None)
    _check_fit(stream, network, preprocessing)
    packed = _packed(model.calibration if model else (), preprocessing)
    calibration = _unpacked(stream.raw(packed, len(packed)))

    layout = _code_layout(stream, network, preprocessing, given)
    stream.spend(sum(_WORK_PER_TENSOR + prod(max(1, n) for n in slot.shape) for slot in layout))
    coder = _CODERS[stream.choice(_CODERS.index(coder), len(_CODERS), "coder")]
    ranged, tensors = RangedTensors(stream, _read_inputs(preprocessing)), {}
    for slot in layout:
        tensor = np.asarray(given[slot.name] if model else np.zeros(slot.shape, "f4"), np.float32)
        if coder == "range":
            tensors[slot.name] = ranged.code(tensor.reshape(slot.view)).reshape(slot.shape)
        else:
            tensors[slot.name] = code_han(stream, tensor, huffman=coder == "huffman")
    if (columns := tensors.get(RAMP_COLUMNS)) is not None:
        inputs = prod(input_shape(preprocessing))
        require(((columns >= 0) & (columns < inputs)).all(), "a ramp reads no input")
        tensors[RAMP_COLUMNS] = columns.astype(np.int64)
    return CodedModel(network, tensors, preprocessing, calibration)


def _check_fit(stream: Stream, network: NetworkSpec, preprocessing: AnyPreprocessing) -> None:
    shape = input_shape(preprocessing)
    require(min(*shape, output_count(preprocessing)) > 0, "it has no inputs or no outputs")
    if isinstance(target := preprocessing.target, ClassTarget):
        require(len(set(target.classes)) == len(target.classes), "it names a class twice")
    if not isinstance(preprocessing, ImagePreprocessing):
        require(isinstance(network, Mlp | Linear), "its network cannot read a table")
        return
    channels = {shape[0], len(preprocessing.pixel_mean), len(preprocessing.pixel_scale)}
    require(channels in ({1}, {3}), "its images have an odd number of channels")
    # Whoever runs the model needs room for an image, and for what the first layer makes of it.
    stream.spend(prod(shape))
    if isinstance(network, ResNet):
        stream.spend(network.width * prod(network.seen_size(*shape[1:])))


def _code_layout(
    stream: Stream, network: NetworkSpec, preprocessing: AnyPreprocessing, given: Tensors
) -> list[Slot]:
    shapes = {name: given[name].shape for name in sorted(given)}
    if isinstance(network, Pretrained):
        listed = Fields(stream, {}).code([[name, list(shapes[name])] for name in shapes], "tensors")
        return [Slot(*each) for each in _LISTED.validate_python(listed)]
    ramps = None
    if isinstance(network, Mlp | Linear) and stream.flag(RAMP_COLUMNS in given, "ramps", 0.2):
        ramps = stream.number(len(given.get(RAMP_COLUMNS, ())), "ramps", 6)
    layout = slots(network, preprocessing, ramps)
    if stream.writes and (odd := {slot[:2] for slot in layout} ^ set(shapes.items())):
        raise ValueError(f"The tensors do not fit the network: {sorted(odd)}")
    return layout


def _needed_preprocessing(model: CodedModel) -> AnyPreprocessing:
    if not isinstance(model.preprocessing, Preprocessing):
        return model.preprocessing
    names, is_read = model.preprocessing.input_names, model.tensors["layers.0.weight"].any(axis=0)
    sources = np.append(np.arange(len(names)), model.tensors.get(RAMP_COLUMNS, np.arange(0)))
    read = {names[source] for source in sources[is_read]}
    return without_scales(model.preprocessing, set(names) - read)


def _read_inputs(preprocessing: AnyPreprocessing) -> Flags:
    """As far as the description tells."""
    features = preprocessing.features if isinstance(preprocessing, Preprocessing) else []
    is_read = np.array([getattr(each, "scale", None) != UNREAD for each in features], np.bool_)
    return is_read.repeat([each.width for each in features])


def _packed(calibration: Sequence[float], preprocessing: AnyPreprocessing) -> bytes:
    """A float16, or the first half of a float64 for each target. All ones stand for none."""
    if isinstance(preprocessing.target, ClassTarget):
        return struct.pack(">e", *calibration) if calibration else b"\xff" * 2
    if not calibration:
        return b"\xff" * 4 * output_count(preprocessing)
    bits = np.array(calibration, np.float64).reshape(output_count(preprocessing)).view(np.uint64)
    # Rounded up, so that an interval covers no less.
    return bytes((bits + (2**32 - 1) >> 32).astype(">u4").tobytes())


def _unpacked(packed: bytes) -> tuple[float, ...]:
    if set(packed) == {255}:
        return ()
    if len(packed) == 2:
        numbers = struct.unpack(">e", packed)
        require(numbers[0] > 0, "its temperature is not positive")
    else:
        halves = np.frombuffer(packed, ">u4").astype(np.uint64)
        numbers = tuple((halves << 32).view(np.float64).tolist())
    require(all(isfinite(each) and each >= 0 for each in numbers), "its calibration is invalid")
    return numbers
