"""Turn one image file into the array that is stored. Prediction takes the same steps."""

import struct
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from justright.data.limits import LIMITS, check_limit
from justright.data.threads import on_all_cores
from justright.errors import InvalidInput

Pixels = NDArray[np.uint8]
Shape = tuple[int, int, int]  # channels, height, width

# Others are rare, or like EPS start another program.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM")
LEAST_DRAFT = 64
_BROKEN = (OSError, SyntaxError, ValueError, EOFError, IndexError, TypeError, struct.error)
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, LIMITS["pixels"])


class UnreadableImage(InvalidInput):
    """A file that is cut short, damaged or in no format that is read."""


def read_image(content: bytes, name: str, shape: Shape) -> Pixels:
    """The bytes of an image file as (channels, height, width)."""
    image, _ = decode(content, name, least_side=max(2 * max(shape[1:]), LEAST_DRAFT))
    return fit(image, shape)


def decode(
    content: bytes, name: str, least_side: int = LEAST_DRAFT
) -> tuple[Image.Image, tuple[int, int]]:
    """The image upright in mode L or RGB, and its full height and width.

    A large JPEG comes out reduced, which is several times quicker, but not below `least_side`.
    """
    try:
        file = Image.open(BytesIO(content), formats=FORMATS)
        short, long = sorted(file.size)
        check_limit(name, "pixels", file.width * file.height)
        file.draft(None, (least_side, least_side))
        file.load()
        image = _upright(file)
        return flatten(image), (long, short) if image.height > image.width else (short, long)
    except Image.DecompressionBombError:
        check_limit(name, "pixels", LIMITS["pixels"] + 1)
        raise
    except _BROKEN as error:
        raise UnreadableImage(
            f"{name} is damaged, cut short or no image. Save it again as PNG or JPEG."
        ) from error


def _upright(image: Image.Image) -> Image.Image:
    # ImageOps.exif_transpose also rewrites the tags, and fails on some that cameras write.
    with suppress(KeyError, *_BROKEN):
        return image.transpose(_UPRIGHT[image.getexif()[ExifTags.Base.Orientation]])
    return image


def flatten(image: Image.Image) -> Image.Image:
    """Eight bits of grey or RGB, on white where it was transparent."""
    if image.mode == "F" or image.mode.startswith("I"):
        # Pillow's own conversion clips at 255.
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        white = max(1.0 if image.mode == "F" else 65535.0, float(values.max()))
        return Image.fromarray(np.rint(values.clip(0) * (255 / white)).astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def fit(image: Image.Image, shape: Shape) -> Pixels:
    """Stretch a flattened image to the shape: a crop could cut off what the label is about."""
    channels, height, width = shape
    resized = image.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)
    pixels = np.asarray(resized.convert("L" if channels == 1 else "RGB"))
    return pixels.reshape(height, width, channels).transpose(2, 0, 1)


def fill(shape: Shape, make: Callable[[int], Pixels], count: int) -> Pixels:
    """(count, *shape) from a function of the row."""
    images = np.empty((count, *shape), dtype=np.uint8)
    for row, pixels in enumerate(on_all_cores(make, range(count))):
        images[row] = pixels
    return images
