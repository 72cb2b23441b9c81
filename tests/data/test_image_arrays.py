"""IDX and npz files: the pixels, the labels and the split come through."""

import numpy as np
import pytest
from PIL import Image

from justright.data.folder import TEST_IMAGES_FILE, THUMBNAILS_FILE
from tests.data.images import all_images, as_set, idx_files, npz, pixels, sizes, stored, zipped

X, Y = pixels(60, 6, 7), np.arange(60) % 3
AMOUNTS = np.random.default_rng(0).normal([5, 900], [1, 50], (60, 2))


@pytest.mark.parametrize("packed", [False, True])
def test_idx_keeps_its_test_rows_and_every_byte(build, packed):
    test = pixels(9, 6, 7, seed=1)
    built = build(zipped(idx_files(X, test, packed)))

    assert (built.info.classes, sizes(built)) == (["0", "1", "2"], (48, 12, 9))
    assert (stored(built, "test")["x"] == test[:, None]).all()
    assert stored(built, "test")["y"].tolist() == [0, 1, 2] * 3
    assert as_set(all_images(built)) == as_set(X) | as_set(test)


def test_idx_files_beside_their_packed_copies_are_read_once(build):
    plain = idx_files(X[:50], X[50:])
    both = plain | idx_files(X[:50], X[50:], packed=True) | {"README": b"Digits"}
    wrapped = {f"MNIST/raw/{name}": content for name, content in both.items()}

    assert build(zipped(wrapped)).info == build(zipped(plain)).info


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "Y": Y},
        {"images": X, "labels": Y},
        {"x": X[..., None], "y": Y[:, None]},
        {"x": X[:, None], "y": Y.astype(">u2")},
        {"x": np.asfortranarray(X), "y": Y.astype(str)},
        {"x": X, "y": Y.astype("S")},
        {"x": X, "y": np.eye(3)[Y]},
        {"x": (X / 255).astype(np.float16), "y": Y},
        {"x": X / 127.5 - 1, "y": Y},
        {"x": X.astype(np.uint16) * 16, "y": Y},
    ],
)
def test_every_way_to_save_the_same_arrays_trains_the_same(build, arrays):
    built, plain = build(npz(**arrays)), build(npz(x=X, y=Y))

    assert built.info.classes == ["0", "1", "2"]
    assert np.array_equal(built.data.train.x, plain.data.train.x)
    assert np.array_equal(built.data.train.y, plain.data.train.y)


def test_colour_channels_may_come_first_or_last_or_with_alpha(build):
    first = pixels(60, 3, 6, 7)
    last = first.transpose(0, 2, 3, 1)
    opaque = np.concatenate([last, np.full((60, 6, 7, 1), 255, dtype=np.uint8)], axis=3)

    for x in (first, last, opaque):
        assert as_set(all_images(build(npz(x=x, y=Y)))) == as_set(first)


def test_named_splits_stand(build):
    arrays = {"X_train": X[:40], "y_train": Y[:40], "x_val": X[40:55], "y_val": Y[40:55]}
    built = build(npz(**arrays, test_x=X[55:], test_y=Y[55:], note=np.zeros(1)))

    assert sizes(built) == (40, 15, 5)
    assert built.warns("not used", "'note'")


def test_range_and_moments_come_from_the_training_images_only(build):
    train = pixels(40, 3, 6, 7) * np.array([1.0, 2, 3])[:, None, None]
    held_out = {"x_val": train[:9] * 9 + 1, "y_val": Y[:9], "x_test": -train[:5], "y_test": Y[:5]}
    built = build(npz(x_train=train, y_train=Y[:40], **held_out))
    (built.folder / TEST_IMAGES_FILE).unlink()
    data = built.data

    assert np.abs(data.train.x - train / 3).max() <= 0.5
    assert data.pixel_mean == pytest.approx(data.train.x.mean(axis=(0, 2, 3)))
    assert data.pixel_scale == pytest.approx(data.train.x.std(axis=(0, 2, 3)))
    assert built.warns("from 0 to 765")


def test_an_image_with_nan_is_named_and_left_out(build):
    x = X / 255
    x[17, 0, 0] = np.nan
    built = build(npz(x=x, y=Y))

    assert built.info.rows == 59
    assert built.warns("'row 17'")


def test_float_labels_are_regression(build):
    one, two = build(npz(x=X, y=AMOUNTS[:, 1])), build(npz(x=X, y=AMOUNTS))

    assert (one.info.task, one.data.train.y.shape) == ("regression", (38, 1))
    assert one.data.target_scale == pytest.approx(50, rel=0.3)
    assert (two.info.targets, two.data.target_scale) == (["y1", "y2"], 1)
    assert two.data.train.y.std(axis=0) == pytest.approx([1, 1])
    assert (two.info.thumbnails.tiles, two.info.class_counts) == ([8], [])


@pytest.mark.parametrize("x", [X, X.reshape(60, -1)])
def test_floats_that_look_like_classes_say_how_to_make_them_so(build, x):
    content = npz(x=x, y=Y.astype(float))

    assert build(content).warns("Set task to classification")
    assert build(content, task="classification").info.classes == ["0", "1", "2"]


def test_a_matrix_is_a_table_with_its_own_target_and_split(build):
    built = build(npz(x_train=AMOUNTS[:50], y_train=Y[:50], x_test=AMOUNTS[50:], y_test=Y[50:]))

    assert (built.info.input_shape, sizes(built)) == ([2], (40, 10, 10))
    assert (built.data.input_names, built.info.thumbnails) == (("x1", "x2"), None)


def test_thumbnails_show_training_images_of_each_class_in_its_row(build):
    y = np.repeat([0, 1, 2], [40, 40, 4])
    built = build(npz(x=np.tile(np.arange(84, dtype=np.uint8)[:, None, None], (1, 5, 9)), y=y))
    layout, train = built.info.thumbnails, built.data.train
    sheet = np.asarray(Image.open(built.folder / THUMBNAILS_FILE))
    corners = sheet[:: layout.tile_size, :: layout.tile_size]

    assert (corners.shape, layout.tiles) == ((3, 8), [8, 8, built.info.class_counts[2]])
    for label, tiles in enumerate(layout.tiles):
        shown = set(corners[label, :tiles])
        assert len(shown) == tiles
        assert shown <= set(train.x[train.y == label, 0, 0, 0])


def test_thumbnails_stop_at_a_hundred_classes(build):
    info = build(npz(x=pixels(1200, 4, 4), y=np.arange(1200) % 120)).info

    assert (len(info.classes), len(info.thumbnails.tiles)) == (120, 100)
