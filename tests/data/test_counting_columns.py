"""A row number is ignored, and a feature that counts up is not."""

import pytest

from justright.errors import InvalidInput
from tests.data.tables import noise

COUNT, Y = list(range(100)), noise(100, seed=1)


@pytest.mark.parametrize("beside", [{}, {"id": COUNT}, {"same": [1] * 100}])
def test_the_only_feature_is_kept_though_it_counts_up(uploader, beside):
    assert uploader.build({**beside, "x": COUNT, "y": Y}).data.input_names == ("x",)


def test_a_named_column_that_counts_from_elsewhere_is_a_feature(uploader):
    built = uploader.build({"dose": list(range(20, 120)), "x": noise(100), "y": Y})

    assert built.data.input_names == ("dose", "x")


@pytest.mark.parametrize(("name", "start"), [("", 20), ("id", 20), ("rowid", 1), ("t", 0)])
def test_an_index_is_ignored_until_the_user_keeps_it(uploader, name, start):
    table = {name: list(range(start, start + 100)), "x": noise(100), "y": Y}
    usual, kept = uploader.build(table), uploader.build(table, keep_columns=[name or "unnamed_1"])

    assert usual.data.input_names == ("x",)
    assert usual.warns("numbers the rows", "keep_columns")
    assert (len(kept.data.input_names), kept.info.warnings) == (2, [])


def test_a_named_index_is_no_feature_even_alone(uploader):
    with pytest.raises(InvalidInput, match=r"no usable feature.*keep_columns"):
        uploader.build({"id": COUNT, "y": Y})


def test_kept_text_with_no_repeats_can_be_loaded(uploader):
    table = {"k": [f"K{i}" for i in range(300)], "x": noise(300), "y": noise(300, seed=1)}

    assert uploader.build(table, keep_columns=["k", ""]).data.input_names == ("k", "x")


@pytest.mark.parametrize(("name", "message"), [("xx", "Did you mean"), ("y", "is the target")])
def test_only_a_feature_can_be_kept(uploader, name, message):
    with pytest.raises(InvalidInput, match=message):
        uploader.build({"x": noise(100), "y": Y}, keep_columns=[name])
