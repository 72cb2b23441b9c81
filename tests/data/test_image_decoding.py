"""An image file becomes what a viewer shows, whatever its mode."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from justright.data.images.decoding import FORMATS, UnreadableImage, decode, read_image
from justright.errors import InvalidInput
from tests.data.images import encoded, pixels

RED, WHITE = [255, 0, 0], [255, 255, 255]


def red_palette() -> Image.Image:
    image = Image.new("P", (8, 8))
    image.putpalette(RED)
    return image


@pytest.mark.parametrize(
    ("content", "colour"),
    [
        (encoded(red_palette()), RED),
        (encoded(red_palette(), transparency=0), WHITE),
        (encoded(Image.new("RGBA", (8, 8), (0, 0, 0, 0))), WHITE),
        (encoded(Image.new("RGBA", (8, 8), (255, 0, 0, 128)), "WEBP"), [255, 127, 127]),
        (encoded(Image.new("LA", (8, 8), (0, 128))), [127] * 3),
        (encoded(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG"), RED),
        (encoded(Image.new("1", (8, 8), 1)), WHITE),
        (encoded(Image.new("L", (8, 8), 70), "BMP"), [70] * 3),
        (encoded(Image.new("F", (8, 8), 0.2), "TIFF"), [51] * 3),
    ],
    ids=["palette", "clear-palette", "clear", "half-clear", "LA", "CMYK", "1-bit", "grey", "float"],
)
def test_every_mode_gives_its_colour_on_white(content, colour):
    assert read_image(content, "a", (3, 4, 4))[:, 2, 2].tolist() == pytest.approx(colour, abs=3)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_rescaled_and_not_clipped(format):
    levels = np.arange(256, dtype=np.uint16).reshape(16, 16)

    assert (read_image(encoded(levels * 257, format), "a", (1, 16, 16))[0] == levels).all()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(orientation, format):
    image = Image.fromarray(np.kron(pixels(2, 3), np.ones((8, 8), dtype=np.uint8)))
    image.getexif()[ExifTags.Base.Orientation] = orientation
    content = encoded(image, format, exif=image.getexif())
    upright = np.asarray(ImageOps.exif_transpose(image)).astype(int)

    assert decode(content, "a")[1] == upright.shape
    assert np.abs(read_image(content, "a", (1, *upright.shape)) - upright).max() <= 2


def test_postscript_is_never_opened():
    with pytest.raises(UnreadableImage, match=r"a\.eps .* PNG or JPEG"):
        read_image(encoded(pixels(8, 8), "EPS"), "a.eps", (1, 8, 8))


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(FORMATS), st.integers(0, 200), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused_in_words(format, position, junk):
    content = bytearray(encoded(pixels(8, 8, 3), format))
    content[position : position + len(junk)] = junk
    try:
        assert read_image(bytes(content), "photo", (3, 4, 4)).shape == (3, 4, 4)
    except InvalidInput as error:
        assert "photo" in str(error)
