"""The splits are fair, and the test rows are sealed."""

import random
import subprocess
import sys

import numpy as np
import pytest

from tests.data.tables import customers, noise

GIVEN = ["train"] * 60 + ["validation"] * 20 + ["test"] * 20


def test_the_split_is_64_16_20_with_validation_stratified(uploader):
    built = uploader.build({"x": noise(1000), "y": ["rare"] * 100 + ["usual"] * 900})
    train, validation = built.data.train, built.data.validation

    assert built.info.splits.model_dump() == {"train": 640, "validation": 160, "test": 200}
    assert (train.y == 0).sum() == pytest.approx(4 * (validation.y == 0).sum(), abs=4)


def test_the_seed_decides_the_split_and_the_id(uploader):
    first, again, other = (uploader.build(customers(), seed=seed) for seed in (1, 1, 2))

    assert first.info == again.info
    assert first.info.id != other.info.id
    assert not first.rows("test").equals(other.rows("test"))


def test_the_test_rows_are_drawn_without_the_labels(uploader):
    x = noise(100)
    mixed = uploader.build({"x": x, "y": ["a", "b"] * 50})
    numbers = uploader.build({"x": x, "y": noise(100, seed=1)})

    assert mixed.rows("test")["x"].equals(numbers.rows("test")["x"])


def test_changing_the_test_rows_changes_nothing_else(uploader):
    table = {"x": noise(100), "c": ["a", "b"] * 50, "k": [1] * 100, "y": [0, 1, 1, 0] * 25}
    before = uploader.build(table)
    sealed = set(before.rows("test")["x"])
    for i, x in enumerate(table["x"]):
        if x in sealed:
            table["x"][i], table["c"][i], table["k"][i], table["y"][i] = 1e6 + i, "z", 2, i + 0.5
    after = uploader.build(table)

    assert (after.info.task, after.info.classes) == ("classification", ["0", "1"])
    assert after.info.id != before.info.id
    for file in {path.name for path in before.folder.iterdir()} - {"info.json", "test.parquet"}:
        assert (after.folder / file).read_bytes() == (before.folder / file).read_bytes()


def test_loading_needs_neither_the_test_file_nor_heavy_imports(uploader):
    built = uploader.build(customers())
    (built.folder / "test.parquet").unlink()
    script = (
        "import pathlib, sys, justright.data.samples, justright.data.loading as loading\n"
        "data = loading.load_training_data(pathlib.Path(sys.argv[1]))\n"
        "print(len(data.train.x), {'sklearn', 'torch', 'clevercsv'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, built.folder], text=True)

    assert printed.strip() == f"{built.info.splits.train} set()"


def test_copies_share_a_split_whatever_their_row_number(uploader):
    labels = random.Random(0).choices("ab", k=100)
    built = uploader.build({"id": list(range(200)), "x": noise(100) * 2, "y": labels * 2})
    parts = [set(built.rows(split)["x"]) for split in ("train", "validation", "test")]

    assert [len(part) for part in parts] == [64, 16, 20]
    assert len(set.union(*parts)) == 100
    assert built.warns("100 rows", "Copies share a split")


def test_natural_repeats_are_split_like_any_rows(uploader):
    rng = random.Random(0)
    built = uploader.build({name: rng.choices("abcde", k=200) for name in ("p", "q", "y")})

    assert built.info.splits.test == 40
    assert built.info.warnings == []


def test_a_given_split_stands_even_when_copies_cross_it(uploader):
    x = noise(99)
    built = uploader.build({"x": [*x, x[0]], "s": GIVEN, "y": [0, 1] * 50}, split_column="s")

    assert built.rows("validation")["x"].to_list() == x[60:80]
    assert built.rows("test")["x"].to_list() == [*x[80:], x[0]]
    assert built.kind("s") == "ignored"
    assert built.warns("1 held-out row", "copy")


def test_a_given_split_without_validation_takes_it_from_train(uploader):
    table = {"x": noise(100), "s": [" Train"] * 80 + ["TEST"] * 20, "y": [0, 1] * 50}
    built = uploader.build(table, split_column="s")

    assert built.info.splits.model_dump() == {"train": 64, "validation": 16, "test": 20}
    assert built.warns("no validation rows")


def test_a_split_column_that_was_not_named_is_no_feature(uploader):
    built = uploader.build({"x": noise(100), "s": GIVEN, "y": [0, 1] * 50})

    assert built.data.input_names == ("x",)
    assert built.warns("'s'", "split_column")


@pytest.mark.parametrize("seed", range(8))
def test_a_class_of_two_rows_is_never_only_in_validation(uploader, seed):
    built = uploader.build({"x": noise(202), "y": ["a", "b"] * 100 + ["c"] * 2}, seed=seed)

    assert built.info.rows == 202
    assert len(np.unique(built.data.train.y)) == len(built.info.classes)
    assert built.warns("rare", "'c'") == ("c" in built.info.classes)
