"""Regression on several columns at once."""

import numpy as np
import pytest

from justright.errors import InvalidInput
from tests.data.tables import noise

TABLE = {
    "x": noise(100),
    "heat": [500 + 30 * z for z in noise(100, seed=1)],
    "cool, kW": [0, 1] * 50,
    "city": ["Bern", "Graz"] * 50,
}


def test_each_target_is_standardized_by_its_own_training_rows(uploader):
    built = uploader.build(TABLE, target=["cool, kW", "HEAT"])
    raw = built.rows("train").select("cool, kW", "heat").to_numpy()

    assert (built.info.task, built.info.targets) == ("regression", ["cool, kW", "heat"])
    assert built.data.train.y == pytest.approx((raw - raw.mean(0)) / raw.std(0), abs=1e-6)
    assert (built.data.target_scale, set(built.data.input_names)) == (1, {"x", "city"})


def test_a_list_of_one_and_a_name_with_a_comma_are_one_target(uploader):
    built = uploader.build(TABLE, target="cool, kW")

    assert built.info.id == uploader.build(TABLE, target=["cool, kW"]).info.id
    assert built.info.class_counts == np.bincount(built.data.train.y).tolist()


def test_a_row_with_any_target_missing_is_dropped_and_counted(uploader):
    gaps = {"heat": ["", "", *TABLE["heat"][2:]], "cool, kW": [0, "", "inf", *[1, 0] * 48, 1]}
    built = uploader.build(TABLE | gaps, target=["heat", "cool, kW"])

    assert built.info.rows == 97
    assert built.warns("Dropped 3 rows", "'heat' or 'cool, kW'")
    assert np.isfinite(built.data.train.y).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": ["heat", "city"]}, "'city' .* holds text .* must all be numbers"),
        ({"target": ["heat", "Heat"]}, "named twice"),
        ({"target": ["heat", "x"], "task": "classification"}, "classification takes one"),
        ({"target": ["heat", "x"], "split_column": "x"}, "both the target and the split"),
        ({"target": []}, "needs a target"),
    ],
)
def test_targets_that_cannot_go_together_are_refused(uploader, options, words):
    with pytest.raises(InvalidInput, match=words):
        uploader.build(TABLE, **options)
