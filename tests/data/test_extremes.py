"""Wild, huge and tiny numbers neither ruin a run nor vanish silently."""

import numpy as np
import pytest

from justright.errors import InvalidInput
from tests.data.tables import noise

SPLIT = ["train"] * 60 + ["validation"] * 20 + ["test"] * 20


@pytest.fixture
def with_targets(uploader):
    def build(changed):
        y = [changed.get(row, z) for row, z in enumerate(noise(100, seed=1), 1)]
        return uploader.build({"x": noise(100), "s": SPLIT, "y": y}, split_column="s")

    return build


@pytest.mark.parametrize(
    ("changed", "named"),
    [
        ({7: 999999}, "'999999' in data row 7."),
        ({70: -31415.5}, "'-31415.5' in data row 70."),
        (dict.fromkeys([1, 2, 3, 4, 90], -9999), "'-9999' in data row 1, 2, 3, 4."),
    ],
)
def test_a_wild_target_is_named_and_does_not_decide_the_fit(with_targets, changed, named):
    built = with_targets(changed)

    assert built.warns(named, "dropped")
    assert built.info.rows == 100 - len(changed)
    assert built.data.target_scale == pytest.approx(1, rel=0.3)


@pytest.mark.parametrize("changed", [{7: 60}, {7: 5000, 8: 6000, 9: 7000}])
def test_far_targets_that_may_be_real_are_named_and_kept(with_targets, changed):
    built = with_targets(changed)

    assert built.warns("data row 7", "kept")
    assert built.info.rows == 100


def test_a_wild_target_in_the_test_rows_stays_sealed(with_targets):
    info = with_targets({90: 999999}).info

    assert (info.rows, info.warnings) == (100, [])


@pytest.mark.parametrize("zeros", [0, 470])
def test_a_long_tail_is_not_wild(uploader, zeros):
    y = [0] * zeros + list(np.exp(2 * np.array(noise(500 - zeros, seed=1))))
    info = uploader.build({"x": noise(500), "y": y}).info

    assert (info.rows, info.warnings) == (500, [])


def test_targets_too_large_to_square_are_refused_with_the_cause(uploader):
    with pytest.raises(InvalidInput, match="too large for a squared error"):
        uploader.build({"x": noise(100), "y": [1e300 * z for z in noise(100, seed=1)]})


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-300, 1e-300), (1e300, 1e100)])
def test_the_unit_of_a_column_changes_only_its_scale(uploader, x_unit, y_unit):
    x, y = np.array(noise(100)), np.array(noise(100, seed=1))
    usual = uploader.build({"x": list(x), "y": list(y)}).data
    scaled = uploader.build({"x": list(x * x_unit), "y": list(y * y_unit)}, task="regression").data

    assert scaled.target_scale / y_unit == pytest.approx(usual.target_scale)
    assert scaled.train.x == pytest.approx(usual.train.x, abs=1e-5)
    assert scaled.train.y == pytest.approx(usual.train.y, abs=1e-5)


def test_wild_targets_can_be_kept(uploader):
    table = {"x": noise(100), "s": ["train"] * 100, "y": [*noise(99, seed=1), 1e6]}
    dropped = uploader.build(table, split_column="s")
    kept = uploader.build(table, split_column="s", keep_wild_targets=True)

    assert (dropped.info.rows, kept.info.rows) == (99, 100)
    assert dropped.warns("keep_wild_targets")
    assert kept.warns("'1000000'", "They are kept")
