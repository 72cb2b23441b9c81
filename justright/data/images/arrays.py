"""Images that come as one array."""

from functools import partial

import numpy as np
from PIL import Image

from justright.data.images.collection import ImageCollection, fingerprint, left_out
from justright.data.images.decoding import Pixels, Shape, fill, fit, flatten
from justright.data.images.preprocessing import ValueRange, in_blocks
from justright.data.labelled_arrays import Array, LabelledArrays
from justright.data.limits import check_limit
from justright.data.splitting import Mask
from justright.errors import InvalidInput

_CHANNELS = (1, 3, 4)
_LARGEST_VALUE = 1e150


def collect_arrays(name: str, arrays: LabelledArrays, warnings: list[str]) -> ImageCollection:
    x, labels, split = channels_last(arrays.x, name), arrays.labels, arrays.split
    check_limit(name, "images", len(x))
    check_limit(f"Each image of {name}", "pixels", x.shape[1] * x.shape[2])
    if x.dtype.kind == "f" and not (usable := are_finite(x)).all():
        rows = [f"row {row}" for row in np.flatnonzero(~usable)]
        warnings = warnings + left_out(rows, "image", "with NaN or infinite values")
        x, split = x[usable], None if split is None else split[usable]
        labels = {title: values.filter(usable) for title, values in labels.items()}
    return ImageCollection(
        name=name,
        labels=labels,
        task=arrays.task,
        split=split,
        sizes=np.tile(x.shape[1:3], (len(x), 1)),
        in_colour=np.full(len(x), x.shape[3] > 1),
        fingerprints=np.array([fingerprint(image.tobytes()) for image in x], dtype=np.int64),
        render=partial(_render, x),
        warnings=warnings,
    )


def channels_last(x: Array, name: str) -> Array:
    if x.ndim == 3:
        return x[..., None]
    if x.ndim == 4:
        first, last = x.shape[1], x.shape[3]
        if last in _CHANNELS and not (first in _CHANNELS and first < last):
            return x
        if first in _CHANNELS:
            return x.transpose(0, 2, 3, 1)
    raise InvalidInput(
        f"The images of {name} have the shape {x.shape}. Save them as (n, height, width), or with "
        "an axis of 1, 3 or 4 channels before or after the height and width."
    )


def are_finite(x: Array) -> Mask:
    largest = np.float64(_LARGEST_VALUE)
    return np.concatenate([(np.abs(b) < largest).all(axis=(1, 2, 3)) for b in in_blocks(x)])


def _render(x: Array, shape: Shape, train: Mask) -> tuple[Pixels, ValueRange | None]:
    value_range = None if x.dtype == np.uint8 else _value_range(x, train)
    return to_pixels(x, shape, value_range), value_range


def to_pixels(x: Array, shape: Shape, value_range: ValueRange | None) -> Pixels:
    """From (n, height, width, channels), which holds bytes unless it has a range."""
    if value_range:
        x = np.concatenate([value_range.to_bytes(block) for block in in_blocks(x)])
    if (planes := x.transpose(0, 3, 1, 2)).shape[1:] == shape:
        return planes
    if x.shape[3] == 1:
        x = x[..., 0]
    return fill(shape, lambda row: fit(flatten(Image.fromarray(x[row])), shape), len(x))


def _value_range(x: Array, train: Mask) -> ValueRange:
    low, high = float(x.min(axis=(1, 2, 3))[train].min()), float(x.max(axis=(1, 2, 3))[train].max())
    # Shares of white keep their meaning, unless they are so dim that few levels would be left.
    are_shares = low >= 0 and 0.5 < high <= 1
    return ValueRange(low=0, high=1) if are_shares else ValueRange(low=low, high=high)
