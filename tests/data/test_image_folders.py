"""A zip of class folders is read the way its maker meant it."""

import shutil
import unicodedata

import numpy as np
import pytest
from PIL import Image

from justright.data.images.decoding import read_image
from justright.data.reading import inspect_file
from tests.data.images import (
    all_images,
    as_set,
    class_folders,
    encoded,
    pixels,
    sizes,
    stored,
    zipped,
)
from tests.data.tables import as_csv, as_rows, customers


def test_each_image_keeps_its_pixels_and_its_class(build):
    built = build(zipped(class_folders(each=25)))
    data, originals = built.data, pixels(2, 25, 8, 8, 3).transpose(0, 1, 4, 2, 3)

    assert (built.info.classes, built.info.input_shape) == (["cat", "dog"], [3, 8, 8])
    assert (built.info.columns, built.info.warnings, sizes(built)) == ([], [], (32, 8, 10))
    assert (data.train.x.dtype, data.train.y.dtype) == (np.uint8, np.int64)
    assert built.info.class_counts == np.bincount(data.train.y).tolist()
    for label in (0, 1):
        assert as_set(data.train.x[data.train.y == label]) < as_set(originals[label])


CLUTTER = ["", ".DS_Store", "cat/.DS_Store", "dog/Thumbs.db", "README.md", "dog/README.txt"]
HIDDEN = ["cat/._0.png", "__MACOSX/cat/._1.png", ".ipynb_checkpoints/0.png", "cat/.old/0.png"]


@pytest.mark.parametrize("top", ["", "pets/", "./", "Downloads/pets v2/", "test/", "train/"])
@pytest.mark.parametrize("separator", ["/", "\\"])
def test_wrapping_folders_clutter_and_backslashes_change_nothing(build, top, separator):
    files = class_folders() | dict.fromkeys([*CLUTTER, "empty/"], b"junk")
    files |= dict.fromkeys(HIDDEN, encoded(pixels(8, 8)))
    renamed = {(top + n).replace("/", separator): c for n, c in files.items() if top + n}

    assert build(zipped(renamed)).info == build(zipped(class_folders())).info


def test_a_folder_packed_by_shutil_is_the_same_dataset(build, tmp_path):
    for name, content in class_folders("pets/").items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    shutil.make_archive(tmp_path / "upload", "zip", tmp_path, "pets")

    packed = build((tmp_path / "upload.zip").read_bytes())
    assert packed.info.id == build(zipped(class_folders())).info.id


@pytest.mark.parametrize(
    "folders",
    [
        ("train/", "val/", "test/"),
        ("data/Training/", "data/Validation/", "data/Testing/"),
        ("TRAIN/", "valid/", "test/"),
        ("seg_train/seg_train/", "seg_val/", "seg_test/seg_test/"),
    ],
)
def test_split_folders_stand(build, folders):
    files = {}
    for seed, (folder, each) in enumerate(zip(folders, (8, 3, 2), strict=True)):
        files |= class_folders(folder, each, seed=seed)
    built = build(zipped(files))

    assert (built.info.classes, sizes(built)) == (["cat", "dog"], (16, 6, 4))
    assert built.info.warnings == []


def test_split_folders_may_be_inside_the_class_folders(build):
    files = class_folders(classes=["cat/train", "cat/test", "dog/train", "dog/test"])
    built = build(zipped(files))

    assert (built.info.classes, sizes(built)) == (["cat", "dog"], (16, 4, 20))


def test_without_a_validation_folder_it_is_stratified_from_train(build):
    built = build(zipped(class_folders("train/", 20) | class_folders("test/", 3, seed=1)))

    assert sizes(built) == (32, 8, 6)
    assert np.bincount(built.data.validation.y).tolist() == [4, 4]


def test_without_a_test_folder_it_is_drawn_from_train_blind_to_the_labels(build):
    images, validation = pixels(40, 8, 8), class_folders("val/", 3, shape=(8, 8), seed=1)

    def with_cats(count):
        labels = ["cat"] * count + ["dog"] * (40 - count)
        train = {f"train/{labels[i]}/{i:02}.png": encoded(images[i]) for i in range(40)}
        return build(zipped(train | validation))

    even, uneven = with_cats(20), with_cats(9)
    assert sizes(even) == (32, 6, 8)
    assert as_set(stored(even, "test")["x"]) == as_set(stored(uneven, "test")["x"])
    assert even.warns("no test images")


def test_images_in_no_class_folder_are_named_and_left_out(build):
    loose = dict.fromkeys(["preview.png", "pets/test/1.png"], encoded(pixels(8, 8)))
    built = build(zipped(class_folders("pets/train/") | loose))

    assert (built.info.classes, built.info.rows) == (["cat", "dog"], 20)
    assert built.warns("no class folder", "preview.png", "pets/test/1.png")


@pytest.mark.parametrize(
    "classes", [["bus", "car", "train"], ["A", "a"], ["-", "NA", "null"], ["2", "10"], ["犬", "猫"]]
)
@pytest.mark.parametrize("top", ["", "train/"])
def test_any_folder_name_is_a_class(build, classes, top):
    built = build(zipped(class_folders(top, classes=classes)))

    assert (built.info.classes, built.info.rows) == (classes, 10 * len(classes))


def test_names_from_macos_are_utf8_without_saying_so(build):
    name = unicodedata.normalize("NFD", "café").encode()
    stand_in = "Q" * len(name)
    content = zipped(class_folders(classes=[stand_in, "tea"])).replace(stand_in.encode(), name)

    assert build(content).info.classes == ["café", "tea"]


def test_a_class_that_is_spelled_differently_in_test_is_matched_or_named(build):
    test = class_folders("test/", 2, classes=["CAT", "dogs"], seed=1)
    built = build(zipped(class_folders("train/") | test))

    assert stored(built, "test")["y"].tolist() == [0, 0, -1, -1]
    assert built.warns("not in train", "'dogs'")


def test_a_truncated_jpeg_is_named_and_left_out_of_every_count(build, uploader):
    whole = encoded(pixels(40, 40, 3), "JPEG")
    content = zipped(class_folders() | {"cat/cut.jpg": whole[:-400], "bird/empty.png": b""})
    built, clean = build(content), build(zipped(class_folders()))
    inspection = inspect_file(uploader.save(content), "pets.zip")

    assert built.warns("2 images", "'cat/cut.jpg'", "'bird/empty.png'")
    assert built.info.model_copy(update={"warnings": []}) == clean.info
    assert (inspection.rows, inspection.warnings) == (20, built.info.warnings)


def test_an_entry_that_fails_its_checksum_is_left_out(build):
    files = class_folders()
    built = build(zipped(files).replace(files["dog/3.png"], files["dog/3.png"][::-1]))

    assert built.info.rows == 19
    assert built.warns("'dog/3.png'")


def test_content_tells_images_from_tables(build, uploader):
    bare = {name.removesuffix(".png"): content for name, content in class_folders().items()}
    table = zipped({"photo.csv": as_csv(as_rows(customers())).encode(), "Thumbs.db": b"junk"})

    assert build(zipped(bare)).info.is_images
    assert not uploader.build(table).info.is_images


@pytest.mark.parametrize(
    ("shape", "expected"), [((224, 10), [1, 224, 10]), ((200, 400), [1, 64, 128])]
)
def test_images_of_one_size_keep_it_up_to_a_side_of_224(build, shape, expected):
    assert build(zipped(class_folders(shape=shape))).info.input_shape == expected


def test_mixed_images_are_stored_as_prediction_will_read_them(build):
    files = class_folders(each=12, shape=(20, 30, 3)) | {
        "cat/grey.png": encoded(pixels(50, 9)),
        "cat/photo.jpg": encoded(pixels(300, 400, 3), "JPEG"),
        "dog/small.jpg": encoded(pixels(100, 127, 3), "JPEG"),
        "dog/palette.gif": encoded(pixels(12, 12, 3), "GIF"),
    }
    built = build(zipped(files))
    again = [read_image(content, name, (3, 20, 30)) for name, content in files.items()]

    assert as_set(all_images(built)) == as_set(np.stack(again))
    assert built.warns("differ in size", "30 × 20")
    assert build(zipped(files), image_size=16).info.input_shape == [3, 16, 16]


def test_grey_images_saved_as_rgb_take_one_channel(build):
    images = [Image.fromarray(image).convert("RGB") for image in pixels(20, 8, 8)]
    built = build(zipped({f"{i % 2}/{i}.png": encoded(image) for i, image in enumerate(images)}))

    assert as_set(all_images(built)) == as_set(pixels(20, 1, 8, 8))


def test_copies_share_a_split_even_in_another_format(build):
    images = pixels(50, 8, 8)
    files = {f"{i % 2}/{i}.png": encoded(image) for i, image in enumerate(images)}
    files |= {f"{i % 2}/{i}.bmp": encoded(image, "BMP") for i, image in enumerate(images)}
    built = build(zipped(files))

    assert sum(len(as_set(stored(built, s)["x"])) for s in ("train", "validation", "test")) == 50
    assert built.warns("50 images", "Copies share a split")


def test_a_users_split_stands_with_a_warning_when_copies_cross_it(build):
    built = build(zipped(class_folders("train/") | class_folders("test/")))

    assert built.info.splits.test == 20
    assert built.warns("20 held-out images with a copy")


def test_a_class_of_two_images_trains_and_is_called_rare(build):
    built = build(zipped(class_folders(each=30) | class_folders(each=2, classes=["emu"], seed=1)))

    assert built.info.class_counts[2] > 0
    assert built.warns("rare", "'emu'")


def test_changing_the_test_images_changes_nothing_else(build):
    train = class_folders("train/", 15, shape=(8, 8))
    first = build(zipped(train | class_folders("test/", 3, shape=(8, 8), seed=1)))
    second = build(zipped(train | class_folders("test/", 40, shape=(30, 20, 3), seed=2)))

    for file in ("train.safetensors", "validation.safetensors", "preprocessing.json"):
        assert (first.folder / file).read_bytes() == (second.folder / file).read_bytes()
    sheets = [(built.folder / "thumbnails.png").read_bytes() for built in (first, second)]
    assert sheets[0] == sheets[1]
    changed = {field for field, value in first.info if value != getattr(second.info, field)}
    assert changed == {"id", "rows", "splits"}
