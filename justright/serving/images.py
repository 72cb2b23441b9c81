"""From image files and arrays to a network's inputs, by the steps that training's images took."""

from base64 import b64decode
from collections.abc import Mapping, Sequence
from itertools import compress
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from justright.data.archives import DAMAGE, Archive
from justright.data.images.arrays import are_finite, channels_last, to_pixels
from justright.data.images.collection import left_out
from justright.data.images.decoding import Pixels, UnreadableImage, fill, read_image
from justright.data.images.folders import is_named_like_image, read_entry
from justright.data.images.preprocessing import ImagePreprocessing, ValueRange
from justright.data.labelled_arrays import Array
from justright.data.limits import check_limit
from justright.data.npz import holds_arrays, read_inputs
from justright.data.wording import listed
from justright.errors import InvalidInput
from justright.predictions import IMAGE_FIELD
from justright.serving.inputs import ModelInputs, check_count, open_zip
from justright.spec.reading import SpellingOptions


class ImageReader:
    """An unreadable image is refused, except in a zip, where each answer names its file."""

    def __init__(self, preprocessing: ImagePreprocessing) -> None:
        self._shape, self._value_range = preprocessing.shape, preprocessing.value_range

    def read_rows(self, rows: Sequence[Mapping[str, Any]]) -> ModelInputs:
        check_count("The request", len(rows), prod(self._shape))
        images = [
            read_image(_content(row, number), f"The image in row {number}", self._shape)
            for number, row in enumerate(rows, 1)
        ]
        return ModelInputs(len(rows), np.stack(images).__getitem__, [])

    def read_file(self, path: Path, name: str, _spelling: SpellingOptions) -> ModelInputs:
        with open_zip(path, name) as archive:
            if archive and holds_arrays(archive):
                return self._read_array(read_inputs(archive), name)
            if archive:
                return self._read_zip(archive)
        check_limit(name, "bytes", path.stat().st_size)
        image = read_image(path.read_bytes(), name, self._shape)
        return ModelInputs(1, np.stack([image]).__getitem__, [])

    def _read_zip(self, archive: Archive) -> ModelInputs:
        # Where no name shows an image, each file is taken for one.
        files = (
            list(filter(is_named_like_image, archive.files_as_packed)) or archive.files_as_packed
        )
        check_count(archive.name, len(files), prod(self._shape))
        is_read = np.ones(len(files), dtype=np.bool_)

        def pixels(row: int) -> Pixels:
            try:
                return read_image(*read_entry(archive, files[row]), self._shape)
            except (UnreadableImage, *DAMAGE):
                is_read[row] = False
                return np.zeros(self._shape, dtype=np.uint8)

        images, read = fill(self._shape, pixels, len(files)), list(compress(files, is_read))
        if not read:
            raise InvalidInput(
                f"{archive.name} has no readable image among {listed(files)}. "
                "Save them as PNG or JPEG."
            )
        warnings = [
            *left_out(list(compress(files, ~is_read)), "image", "that could not be read"),
            *left_out(sorted(set(archive.files) - set(files)), "file", "of another kind"),
        ]
        rows = np.flatnonzero(is_read)
        return ModelInputs(len(read), lambda part: images[rows[part]], warnings, read)

    def _read_array(self, x: Array, name: str) -> ModelInputs:
        channels, height, width = self._shape
        is_one = x.shape in ((height, width), (height, width, channels), self._shape)
        x = channels_last(x[None] if is_one else x, name)
        check_count(name, len(x), prod(self._shape))
        check_limit(f"Each image of {name}", "pixels", x.shape[1] * x.shape[2])
        if x.dtype.kind == "f" and not (finite := are_finite(x)).all():
            raise InvalidInput(
                f"Image {finite.argmin() + 1} of {name} has NaN or infinite values. "
                "Correct it, or leave it out."
            )
        value_range, warnings = self._range_of(x)
        return ModelInputs(len(x), to_pixels(x, self._shape, value_range).__getitem__, warnings)

    def _range_of(self, x: Array) -> tuple[ValueRange | None, list[str]]:
        trained = self._value_range
        if x.dtype == np.uint8:
            if trained is None or trained.high in (1, 255):
                return None, []
            return None, [
                f"The array holds bytes, so 255 is white. In the training array {trained.high:g} "
                "was. If this one has that scale, save it as floats."
            ]
        low, high = float(x.min()), float(x.max())
        used = trained or ValueRange(low=0, high=1 if high <= 1 else 255)
        if trained and trained.low <= low and high <= trained.high:
            return used, []
        return used, [
            f"The array's values run from {low:g} to {high:g}, and were read with {used.low:g} as "
            f"black and {used.high:g} as white. If that is wrong, save it as uint8."
        ]


def _content(row: Mapping[str, Any], number: int) -> bytes:
    """A program may give the file's bytes. JSON gives base64, also as a data: address."""
    given = row.get(IMAGE_FIELD)
    if isinstance(given, bytes):
        return given
    way_out = f'Send each row as {{"{IMAGE_FIELD}": the file in base64}}, or send the file itself.'
    if not isinstance(given, str):
        raise InvalidInput(f"Row {number} has no image, and this model takes images. {way_out}")
    try:
        return b64decode("".join(given.rpartition(",")[2].split()), validate=True)
    except ValueError as error:
        raise InvalidInput(f"The image in row {number} is not base64. {way_out}") from error
