"""All of a model that is no tensor: its network and its preprocessing."""

from collections.abc import Collection
from math import frexp, ldexp, remainder
from typing import Any

from pydantic import TypeAdapter

from justright.compress.fields import Fields
from justright.compress.stream import Stream
from justright.data.images.preprocessing import ImagePreprocessing
from justright.data.loading import AnyPreprocessing
from justright.data.preprocessing import CategoryFeature, NumberTargets, Preprocessing, Scale
from justright.spec.networks import NetworkSpec

_INPUT_BITS, _TARGET_BITS = 4, 10  # of a spread's mantissa
# Stands for the scale of a column that no weight reads. No value is far out by it.
UNREAD = Scale(center=0, spread=2.0**1000)

_NETWORK: TypeAdapter[NetworkSpec] = TypeAdapter(NetworkSpec)
_PREPROCESSING: TypeAdapter[AnyPreprocessing] = TypeAdapter(AnyPreprocessing)

# These guesses are part of the format, and must not follow the classes' defaults. A field that
# they lack is still carried, with its name.
_RULES: dict[str, Any] = {"keeps_case": [], "not_missing": []}
_SCALE = {"center": 1.0, "spread": 1.0}
_DIGITS = {"kind": "classes", "column": "y", "classes": list("0123456789"), "rules": _RULES}
_USUAL: dict[str, list[Any]] = {
    "network": [
        {"type": "lenet5", "filters": [8, 8], "units": 0},
        {"type": "mlp", "hidden": [128, 128], "activation": "relu", "input_scale": False},
        {"type": "linear"},
        {"type": "resnet", "width": 32, "blocks": 1, "image_size": 32},
        {
            "type": "pretrained",
            "backbone": "facebook/dinov2-small",
            "image_size": 224,
            "backbone_rate": 0.01,
        },
    ],
    "activation": ["silu"],
    "images": [
        {
            "shape": [1, 28, 28],
            "value_range": None,
            "pixel_mean": [64.0],
            "pixel_scale": [64.0],
            "target": _DIGITS,
        }
    ],
    "value_range": [{"low": 0.0, "high": 1.0}, {"low": 0.0, "high": 255.0}],
    "table": [{"features": [], "target": _DIGITS, "missing": []}],
    "features[]": [
        {
            "kind": "number",
            "column": "",
            "decimal": ".",
            "unit": "",
            "scale": _SCALE,
            "flags_missing": False,
        },
        {
            "kind": "category",
            "column": "",
            "categories": [""],
            "flags_other": False,
            "flags_missing": False,
            "rules": _RULES,
        },
        {
            "kind": "date",
            "column": "",
            "order": None,
            "scale": _SCALE,
            "flags_missing": False,
            "cycles": ["year", "week", "day"],
        },
    ],
    "order": ["day_first", "month_first", "year_first"],
    "scale": [UNREAD.model_dump(), _SCALE],
    "scales[]": [_SCALE],
    "target": [{"kind": "numbers", "scales": {}}],
    "column": ["label", "class", "target"],
}


def compact(preprocessing: AnyPreprocessing, input_bits: int = _INPUT_BITS) -> AnyPreprocessing:
    """With scales that are cheap to store. None moves by over 2^-input_bits of its spread."""
    rounded = preprocessing.model_copy(deep=True)
    if isinstance(target := rounded.target, NumberTargets):
        target.scales = {name: _short(each, _TARGET_BITS) for name, each in target.scales.items()}
    if isinstance(rounded, ImagePreprocessing):
        channels = [
            _short(Scale(center=center, spread=spread), input_bits)
            for center, spread in zip(rounded.pixel_mean, rounded.pixel_scale, strict=True)
        ]
        rounded.pixel_mean = tuple(each.center for each in channels)
        rounded.pixel_scale = tuple(each.spread for each in channels)
    else:
        for feature in rounded.features:
            if not isinstance(feature, CategoryFeature):
                feature.scale = _short(feature.scale, input_bits)
    return rounded


def _short(scale: Scale, bits: int) -> Scale:
    def snapped(value: float, spread: float) -> float:
        return value - remainder(value, ldexp(1, max(frexp(spread)[1] - bits, -1074)))

    spread = snapped(scale.spread, scale.spread)
    return Scale(center=snapped(scale.center, spread), spread=spread)


def without_scales(preprocessing: Preprocessing, unread: Collection[str]) -> Preprocessing:
    features = [
        each.model_copy(update={"scale": UNREAD})
        if each.column in unread and not isinstance(each, CategoryFeature)
        else each
        for each in preprocessing.features
    ]
    return preprocessing.model_copy(update={"features": features})


def code_network(stream: Stream, network: NetworkSpec | None) -> NetworkSpec:
    fields = network and network.model_dump(mode="json")
    return _NETWORK.validate_python(Fields(stream, _USUAL).code(fields, "network"))


def code_preprocessing(stream: Stream, preprocessing: AnyPreprocessing | None) -> AnyPreprocessing:
    is_images = stream.flag(isinstance(preprocessing, ImagePreprocessing), "images")
    fields = preprocessing and preprocessing.model_dump(mode="json")
    fields = Fields(stream, _USUAL).code(fields, "images" if is_images else "table")
    return _PREPROCESSING.validate_python(fields)
