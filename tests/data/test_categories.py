"""Spellings are one category, or none, only where they evidently mean the same, or nothing."""

import numpy as np
import polars as pl
import pytest

from justright.data.loading import load_preprocessing
from justright.data.preprocessing import encode
from justright.errors import InvalidInput
from tests.data.tables import noise

DISTINCT = [
    ["AA", "Aa", "aa", "bb"],
    ["AA", "Aa", "aa"],
    ["AaBb", "AABB", "aabb", "cc"],
    ["Polish", "polish"],
    ["+", "-"],
    ["+", "-", "0"],
    ["NA", "EU", "AS"],
    ["NA", "EMEA", "APAC"],
    ["Na", "K", "Ca", "Mg"],
]


@pytest.mark.parametrize("values", DISTINCT)
def test_different_values_stay_different_in_training_and_prediction(uploader, values):
    built = uploader.build({"c": values * 40, "y": noise(40 * len(values))})
    preprocessing = load_preprocessing(built.folder)
    alone = np.vstack([encode(preprocessing, {"c": pl.Series([f" {v}"])}) for v in values])

    assert len(preprocessing.features[0].categories) == len(values)
    assert np.array_equal(np.unique(alone, axis=0), np.unique(built.data.train.x, axis=0))
    assert (alone.sum(axis=0) == 1).all()


@pytest.mark.parametrize("labels", DISTINCT)
def test_different_labels_are_different_classes_with_no_row_lost(uploader, labels):
    rows = 40 * len(labels)
    built = uploader.build({"x": noise(rows), "y": labels * 40})

    assert (sorted(built.info.classes), built.info.rows) == (sorted(labels), rows)
    assert np.bincount(built.data.train.y).tolist() == built.info.class_counts


@pytest.mark.parametrize(
    "cells",
    [
        ["Yes", "yes", "YES", "No", "no", "NO"] * 20,
        ["M", "m", "F", "f"] * 30,
        ["cat", "Cat", "dog", "DOG"] * 30,
        ["A", "a", "B", "b"] * 30,
        ["NY", "ny", "CA", "ca"] * 30,
        ["NY", "CA"] * 58 + ["ny", "ca"] * 2,
    ],
)
def test_careless_case_is_merged_and_said(uploader, cells):
    built = uploader.build({"c": cells, "y": noise(120)})

    assert built.info.input_shape == [2]
    assert built.warns("'c'", "merged")


def test_test_rows_have_no_say_in_the_rules(uploader):
    def stored(test_cells):
        cells = ["AA", "bb", "aa", "-"] + ["AA", "bb"] * 28 + test_cells * 20
        table = {"c": cells, "y": cells, "x": noise(100), "s": ["train"] * 60 + ["test"] * 40}
        return load_preprocessing(uploader.build(table, split_column="s").folder)

    assert stored(["aa", "+"]) == stored(["AA", "bb"])


@pytest.mark.parametrize("labels", [["YES", "NO"], ["cat", "dog"], ["M", "F"]])
def test_marks_that_are_missing_are_named_with_their_counts(uploader, labels):
    cells = labels * 20 + ["NA"] * 12 + ["-"] * 9 + [""]
    table = {"x": noise(62), "y": cells, "z": noise(62, seed=1), "s": ["train"] * 62}

    assert uploader.build(table).warns("Dropped 22 rows", "'NA' (12), '-' (9), blank (1)")
    assert uploader.build(table, target="z", split_column="s").warns("'NA' (12), '-' (9)")


def test_a_refusal_for_one_class_names_what_was_dropped(uploader):
    with pytest.raises(InvalidInput, match=r"only one class.*'n/a' \(20\)"):
        uploader.build({"x": noise(40), "y": ["sick", "n/a"] * 20})
