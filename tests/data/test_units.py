"""Copies and groups stay together, and time runs from train to test."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from justright.data.copies import copy_groups
from justright.data.loading import load_units
from justright.data.subsets import choose_rows, safe_folds
from justright.errors import InvalidInput
from justright.spec.runs import RowChoice
from tests.data.images import npz
from tests.data.tables import noise

SPLITS = ("train", "validation", "test")


def values_by_split(built, column):
    return [built.rows(split)[column].to_list() for split in SPLITS]


def are_apart(parts):
    return sum(len(set(part)) for part in parts) == len(set().union(*parts))


def units_match(built, keys):
    units = load_units(built.folder).tolist()
    return len(set(zip(units, keys, strict=True))) == len(set(units)) == len(set(keys))


COPIED = {
    "twice": lambda rng: np.repeat(np.arange(200), 2),
    "ten times": lambda rng: np.repeat(np.arange(200), 10),
    "ten times, less a few": lambda rng: rng.permutation(np.repeat(np.arange(200), 10))[7:],
    "two to five times": lambda rng: np.repeat(np.arange(200), rng.integers(2, 6, 200)),
    "half of them five times": lambda rng: np.repeat(np.arange(200), [1, 5] * 100),
    "drawn again and again": lambda rng: rng.integers(200, size=2000),
    "a few rows very often": lambda rng: np.repeat(np.arange(15), 100),
}


@pytest.mark.parametrize("how", COPIED)
def test_copies_of_yes_no_rows_are_not_taken_for_natural_repeats(uploader, how):
    rng = np.random.default_rng(0)
    cells = rng.choice(["yes", "no"], size=(200, 11))[COPIED[how](rng)]
    built = uploader.build(pl.DataFrame(cells, schema=[*"abcdefghij", "y"]))
    train, validation, test = (built.rows(split).drop("y").rows() for split in SPLITS)

    assert are_apart([train, validation, test])
    assert units_match(built, train + validation)


@pytest.mark.parametrize(
    ("rows", "columns", "levels"), [(900, 3, 3), (300, 10, 2), (5000, 10, 2), (20_000, 4, 6)]
)
def test_independent_rows_stay_independent_however_often_they_coincide(rows, columns, levels):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        shares = rng.dirichlet([5] * levels, size=columns)
        features = [pl.Series(rng.choice(levels, size=rows, p=p)) for p in shares]
        assert len(np.unique(copy_groups(features))) == rows


def test_the_replicates_of_a_small_experiment_are_independent():
    assert len(set(copy_groups([pl.Series([0, 1, 2, 3] * 30), pl.Series([0, 1, 2] * 40)]))) == 120


def test_units_of_a_given_split_join_copies_and_say_nothing_of_the_test_rows(uploader):
    x, split = noise(100), ["test"] * 20 + ["train"] * 60 + ["validation"] * 20
    x[21] = x[80] = x[20] = x[0]
    built = uploader.build({"x": x, "s": split, "y": [0, 1] * 50}, split_column="s")

    assert (built.info.split_by, built.info.units) == ("given", 78)
    assert load_units(built.folder).tolist() == [0, 0, *range(1, 59), 0, *range(59, 78)]


def test_copies_of_an_image_share_a_unit(build):
    x = np.random.default_rng(0).integers(256, size=(30, 8, 8), dtype=np.uint8)
    built = build(npz(x=np.repeat(x, 2, axis=0), y=np.repeat(np.arange(30) % 2, 2)))
    pooled = np.concatenate([built.data.train.x, built.data.validation.x])

    assert units_match(built, [image.tobytes() for image in pooled])


def visits(patients=40, each=5):
    patient = np.arange(patients * each) % patients
    return {
        "patient": [f"p{number}" for number in patient],
        "x": (patient + np.arange(len(patient)) / 1000).tolist(),
        "y": (patient % 2).tolist(),
    }


def test_a_group_is_in_one_split_and_one_fold_and_is_no_feature(uploader):
    built = uploader.build(visits(), group_column="patient")
    parts = [list(map(int, part)) for part in values_by_split(built, "x")]

    assert (built.info.split_by, built.kind("patient")) == ("group", "ignored")
    assert [len(set(part)) for part in parts] == [26, 6, 8]
    assert are_apart(parts)
    pooled = np.array(parts[0] + parts[1])
    folds = [choose_rows(built.data, RowChoice(folds=4, fold=fold))[1] for fold in range(4)]
    assert are_apart([pooled[held_out] for held_out in folds])
    assert safe_folds(built.info, built.data) == 32


def test_groups_that_share_a_copy_become_one_unit(uploader):
    table = visits()
    table["x"][:10] = table["x"][10:20]
    built = uploader.build(table, group_column="patient")

    assert are_apart(values_by_split(built, "x"))
    assert (built.info.units, built.info.splits.test % 5) == (24, 0)


def test_five_groups_are_enough_for_a_regression(uploader):
    table = visits(patients=5, each=40)
    built = uploader.build(table | {"y": table["x"]}, group_column="patient")

    assert built.info.splits.model_dump() == {"train": 120, "validation": 40, "test": 40}


def test_a_time_split_tests_on_the_newest_rows_and_keeps_equal_times_together(uploader):
    days = [date(2024, 1, 1) + timedelta(i * 11 % 25) for i in range(100)]
    table = {"day": [*days, None], "x": noise(101), "y": noise(101, seed=1)}
    built = uploader.build(table, time_column="day")
    train, validation, test = values_by_split(built, "day")

    assert (len(train), len(validation), len(test)) == (64, 16, 20)
    assert max(train) < min(validation) <= max(validation) < min(test)
    assert built.warns("Dropped 1 row with no time")
    assert safe_folds(built.info, built.data) == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"group_column": "few"}, "only 2 groups"),
        ({"time_column": "few"}, "only 2 different times"),
        ({"time_column": "patient"}, "dates or numbers"),
        ({"group_column": "patient", "time_column": "x"}, "one way only"),
        ({"group_column": "y"}, "both the target"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(uploader, options, words):
    with pytest.raises(InvalidInput, match=words):
        uploader.build(visits() | {"few": [1, 2] * 100}, **options)


def test_the_stored_options_build_the_same_dataset_again(uploader):
    built = uploader.build(visits(), group_column="Patient", seed=3, task="regression")

    assert uploader.build(visits(), **built.info.options.model_dump()).info == built.info
