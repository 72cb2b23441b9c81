"""The target gets a sensible task, and mistakes that fake a score are named."""

import random

import numpy as np
import pytest

from tests.data.tables import noise


def test_none_and_mild_are_two_classes_with_no_row_lost(uploader):
    info = uploader.build({"x": noise(40), "y": ["None", "Mild"] * 20}).info

    assert (info.classes, info.rows) == (["Mild", "None"], 40)


def test_labels_that_differ_by_case_or_padding_are_one_class(uploader):
    built = uploader.build(
        {"x": noise(60), "y": ["Fire", "Fire  ", "Fire", "fire", "no", " no"] * 10}
    )

    assert built.info.classes == ["Fire", "no"]
    assert set(built.data.train.y) == {0, 1}


def test_number_labels_are_in_order_and_indexed_by_it(uploader):
    built = uploader.build({"x": noise(60), "y": ["10", "2.0", "2", "-1"] * 15})
    named = [built.info.classes[i] for i in built.data.train.y]

    assert built.info.classes == ["-1", "2", "10"]
    assert named == built.rows("train")["y"].to_list()


@pytest.mark.parametrize("labels", [noise(40, seed=1), [0, 1] * 20])
def test_blank_and_infinite_targets_are_dropped_and_counted(uploader, labels):
    built = uploader.build({"x": noise(43), "y": [*labels, "", "inf", "NA"]})

    assert built.info.rows == sum(built.info.splits.model_dump().values()) == 40
    assert built.warns("Dropped 3 rows")
    assert np.isfinite(built.data.train.y).all()


@pytest.mark.parametrize(
    ("values", "task", "other"),
    [
        ([1, 2, 3] * 200, "classification", "regression"),
        (list(range(20)) * 30, "classification", "regression"),
        ([round(20 + 5 * z) for z in noise(600, seed=1)], "regression", "classification"),
    ],
)
def test_whole_numbers_get_a_task_that_is_shown_and_can_be_changed(uploader, values, task, other):
    table = {"x": noise(600), "y": values}
    built = uploader.build(table)

    assert built.info.task == task
    assert built.warns(f"Set task to {other}")
    assert uploader.build(table, task=other).info.task == other


def test_a_regression_target_is_standardized_on_the_train_rows(uploader):
    built = uploader.build({"x": noise(100), "y": [500 + 30 * z for z in noise(100, seed=1)]})
    data, raw = built.data, built.rows("train")["y"].to_numpy()

    assert (data.classes, data.train.y.shape, data.train.y.dtype) == (0, (64, 1), np.float32)
    assert data.train.y[:, 0] * data.target_scale == pytest.approx(raw - raw.mean(), abs=1e-4)


def test_the_index_of_rows_sorted_by_label_is_ignored(uploader):
    built = uploader.build({"": list(range(100)), "x": noise(100), "y": ["a"] * 50 + ["b"] * 50})

    assert built.data.input_names == ("x",)
    assert built.warns("numbers the rows")


LABELS = random.Random(0).choices([0, 1], k=200)
AMOUNTS = noise(200, seed=1)


@pytest.mark.parametrize(
    ("y", "leak"),
    [
        (LABELS, [["kept", "left"][label] for label in LABELS]),
        (LABELS, [10 * label + z for label, z in zip(LABELS, AMOUNTS, strict=True)]),
        (LABELS, [z if label else None for label, z in zip(LABELS, AMOUNTS, strict=True)]),
        (AMOUNTS, [np.exp(-z) for z in AMOUNTS]),
    ],
)
def test_a_column_that_gives_the_target_away_is_the_first_warning(uploader, y, leak):
    built = uploader.build({"id": list(range(200)), "x": noise(200, 2), "leak": leak, "y": y})

    assert "'leak' alone nearly gives the target" in built.info.warnings[0]
    assert not built.warns("'x'")


def test_a_strong_honest_feature_in_a_sorted_table_is_no_leak(uploader):
    y = sorted(LABELS)
    x = [2 * label + z for label, z in zip(y, AMOUNTS, strict=True)]

    assert uploader.build({"x": x, "c": ["a", "b"] * 100, "y": y}).info.warnings == []


def test_copies_of_randomly_labelled_rows_are_no_leak(uploader):
    table = {"a": noise(100) * 2, "b": noise(100, seed=1) * 2, "y": LABELS[:100] * 2}

    assert not uploader.build(table).warns("gives the target")
    assert uploader.build(table | {"leak": table["y"]}).warns("'leak' alone")


@pytest.mark.parametrize("codes", [range(500), range(1000, 4500, 7)])
@pytest.mark.parametrize(("name", "task"), [("y", "regression"), ("class_id", "classification")])
def test_hundreds_of_class_codes_never_become_regression_silently(uploader, codes, name, task):
    built = uploader.build({"x": noise(3000), name: list(codes) * 6}, target=name)

    assert built.info.task == task
    assert built.warns("different whole numbers", "Set task to")
