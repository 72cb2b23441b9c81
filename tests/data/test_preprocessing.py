"""Inputs are finite and sane, and the same in training and prediction."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from justright.data import preprocessing
from justright.data.loading import load_preprocessing
from justright.data.preprocessing import encode, soft_clip
from tests.data.tables import customers, noise


def predict_inputs(built, **cells):
    columns = {name: pl.Series(values) for name, values in cells.items()}
    return encode(load_preprocessing(built.folder), columns)


def test_numbers_are_standardized_by_the_train_rows(uploader):
    built = uploader.build({"x": [1e9 + 7 * z for z in noise(200)], "y": [0, 1] * 100})
    train, validation = (built.rows(split)["x"].to_numpy() for split in ("train", "validation"))

    expected = (validation - train.mean()) / train.std()
    assert built.data.validation.x[:, 0] == pytest.approx(expected, abs=1e-5)


def test_the_soft_clip_is_linear_then_rising_and_bounded():
    ordinary, far = np.linspace(-4, 4, 17), np.array([4, 4.001, 10, 1e6, np.inf])

    assert soft_clip(ordinary).tolist() == ordinary.tolist()
    assert soft_clip(-far) == pytest.approx([-4, -4.001, -6.4, -8, -8], abs=1e-4)


@pytest.mark.parametrize("wild", [1e39, -1.7e308])
@pytest.mark.parametrize("rows", [20, 500])
def test_a_wild_train_value_does_not_flatten_the_others(uploader, wild, rows):
    table = {"x": [wild, *noise(rows - 1)], "s": ["train"] * (rows - 4) + ["val"] * 4}
    x = uploader.build(table | {"y": [0, 1] * (rows // 2)}, split_column="s").data.train.x

    assert np.abs(x).max() <= 8
    assert x[1:].std() > 0.15


def test_a_column_that_is_5_or_blank_in_train_and_6_in_validation_stays_sane(uploader):
    table = {"x": [5, None] * 10 + [6] * 4, "s": ["train"] * 20 + ["val"] * 4, "y": [0, 1] * 12}
    data = uploader.build(table, split_column="s").data

    assert data.train.x[:2].tolist() == [[0, 0], [0, 1]]
    assert data.validation.x.tolist() == [[1, 0]] * 4


def test_thousands_of_categories_give_a_bounded_number_of_inputs(uploader):
    built = uploader.build({"c": [f"c{i % 3000}" for i in range(9000)], "y": noise(9000)})

    assert built.info.input_shape == [101]
    assert (built.data.validation.x.sum(axis=1) == 1).all()


def test_dates_carry_their_trend_and_their_cycles(uploader):
    days = [date(2020, 1, 1) + timedelta(3 * i) for i in range(200)]
    built = uploader.build({"day": days, "y": noise(200)})
    monday, next_monday = predict_inputs(built, day=["2021-03-01", "2021-03-08"])

    assert built.info.input_shape == [5]
    assert next_monday[0] > monday[0]
    assert next_monday[3:] == pytest.approx(monday[3:], abs=1e-5)


def test_raw_text_in_any_column_order_encodes_like_the_training_rows(uploader):
    built = uploader.build(customers())
    rows = built.rows("train")
    text = {
        "age": rows["age"].cast(pl.String).fill_null("NA"),
        "income": [f"{income:,}" for income in rows["income"]],
        "joined": rows["joined"].dt.strftime("%Y-%m-%d"),
        "city": rows["city"].str.to_uppercase(),
    }

    assert np.array_equal(predict_inputs(built, **text), built.data.train.x)


def test_a_row_encodes_the_same_alone_and_among_others(uploader, monkeypatch):
    built = uploader.build(customers())
    together = built.data.train.x
    monkeypatch.setattr(preprocessing, "ROWS_AT_ONCE", 1)

    assert np.array_equal(built.data.train.x, together)


def test_unseen_missing_and_huge_values_give_finite_inputs(uploader):
    built = uploader.build({"c": ["a", "b"] * 20, "x": noise(40), "y": noise(40, seed=1)})
    inputs = predict_inputs(built, c=["new", None, "B"], x=[1e39, None, float("inf")])

    assert inputs.tolist() == [[0, 0, 8], [0, 0, 0], [0, 1, 0]]
