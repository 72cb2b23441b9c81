"""An image upload that cannot be used is refused with the cause, in bounded memory."""

import gzip
import io
import struct
import tracemalloc
import zlib

import numpy as np
import pytest

from justright.data.limits import LIMITS
from justright.errors import InvalidInput, TooLarge
from tests.data.images import class_folders, encoded, idx, idx_files, npz, pixels, zipped
from tests.data.tables import customers

X, Y = pixels(30, 6, 6), np.arange(30) % 3
IDX = idx_files(X[:20], X[20:])
TRAIN_IMAGES = "train-images-idx3-ubyte"


def png_that_claims(side: int) -> dict[str, bytes]:
    png = encoded(pixels(4, 4))
    header = b"IHDR" + struct.pack(">2I", side, side) + png[24:29]
    return {"cat/huge.png": png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]}


def npz_that_claims(*shape: int) -> bytes:
    file = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return zipped({"x.npy": file.getvalue() + X.tobytes()})


def idx_that_claims(*shape: int) -> bytes:
    return zipped(IDX | {TRAIN_IMAGES: gzip.compress(idx(X, claims=shape))})


REFUSED = {
    "only one class folder, 'cat'": zipped(class_folders("pets/", classes=["cat"])),
    "no class folders": zipped(class_folders(classes=["train", "test"])),
    "no readable image among 'cat/1.heic'": zipped({"cat/1.heic": b"unknown"}),
    "only 4 readable images": zipped(class_folders(each=2)),
    "damaged or cut short": zipped(class_folders())[:-200],
    "a part is missing": zipped({TRAIN_IMAGES: IDX[TRAIN_IMAGES]}),
    "for the same split": zipped(IDX | {"more-images": IDX[TRAIN_IMAGES]}),
    "'y' in .* pickled": npz(x=X, y=Y.astype(object)),
    "Name the arrays x and y": npz(arr_0=X, arr_1=Y),
    "'x' and 'X'|'X', 'x'": npz(x=X, X=X, y=Y),
    "one label for each input": npz(x=X, y=Y[:-1]),
    "same shape after the first axis": npz(x=X, y=Y, x_test=X[:, :3], y_test=Y),
    "1, 3 or 4 channels": npz(x=pixels(30, 6, 6, 6), y=Y),
    "plain numbers": npz(x=X.astype(complex), y=Y),
    "is empty": npz(x=X[:0], y=Y[:0]),
    "only 0 readable images": npz(x=X * np.nan, y=Y),
    "only one class": npz(x=X, y=Y * 0),
}
LIES = {
    "'cat/huge.png' .* 80,000,000 pixels": zipped(class_folders() | png_that_claims(9000)),
    "'cat/huge.png' .* pixels, which": zipped(class_folders() | png_that_claims(60_000)),
    "'x' in .* unpacked bytes": npz_that_claims(10**6, 1000, 1000),
    "'x' in .* cut short": npz_that_claims(1000, 1000, 1000),
    "'x' in .* damaged": npz_that_claims(-1, 6, 6),
    "1,000,000 images": idx_that_claims(2**32 - 1, 28, 28),
    "unpacked bytes": idx_that_claims(30, 2**31, 2**31),
    "'train-images.* cut short": idx_that_claims(1000, 1000, 1000),
    "'train-images.* damaged": idx_that_claims(20, 6, 6),
}


@pytest.mark.parametrize("words", REFUSED)
def test_an_unusable_upload_is_refused_with_its_cause(build, words):
    with pytest.raises(InvalidInput, match=words):
        build(REFUSED[words])


@pytest.mark.parametrize("words", LIES)
def test_a_header_is_not_believed_with_memory(build, words):
    tracemalloc.start()
    try:
        with pytest.raises(InvalidInput, match=words):
            build(LIES[words])
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


def test_images_shrink_to_fit_the_limit_unless_a_size_was_asked_for(build, monkeypatch):
    monkeypatch.setitem(LIMITS, "pixel values over all images", 30 * 16 * 16)
    content = npz(x=pixels(30, 32, 32), y=Y)

    assert build(content).info.input_shape == [1, 13, 13]
    with pytest.raises(TooLarge, match="smaller image_size"):
        build(content, image_size=32)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "species"}, "Leave target out"),
        ({"split_column": "fold"}, "Leave split_column out"),
        ({"task": "regression"}, "Set task to classification"),
    ],
)
def test_table_options_are_refused_for_images(build, options, words):
    with pytest.raises(InvalidInput, match=words):
        build(zipped(class_folders()), **options)


def test_an_image_size_is_refused_for_a_table(uploader):
    with pytest.raises(InvalidInput, match="image_size is for images"):
        uploader.build(customers(), image_size=32)
