"""Each column is read as what it holds."""

from datetime import datetime

import pytest

from justright.data.reading import inspect_file
from tests.data.tables import noise


@pytest.fixture
def read_cells(uploader):
    def read(cells, name="v"):
        table = uploader.read({"first": ["a"] * len(cells), name: cells})
        warnings = " ".join(table.warnings(but_about=("first",)))
        return table.describe(name).kind, table.columns[name].values.to_list(), warnings

    return read


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "1.234,25", "7"], [1.5, 1234.25, 7]),
        (["1,234.5", "12,34,567", "1e3"], [1234.5, 1234567, 1000]),
        (["1\u202f234,5", "0,125"], [1234.5, 0.125]),
        (["1'234.5", "+.5"], [1234.5, 0.5]),
        (["$5", "-$6.50", "12 %", "7 EUR"], [5, -6.5, 12, 7]),
        (["−3", "(4.5)", "6-", "１２"], [-3, -4.5, -6, 12]),
        (["1", "NA", "?", "", "#N/A", "NaN", "2"], [1, None, None, None, None, None, 2]),
    ],
)
def test_numbers_are_read_as_people_write_them(read_cells, cells, numbers):
    assert read_cells(cells) == ("number", numbers, "")


def test_other_columns_settle_an_ambiguous_mark(uploader):
    assert uploader.values("a;b;c\n1,5;1.234;1,234\n2,25;2.500;2,500\n") == {
        "a": [1.5, 2.25],
        "b": [1234, 2500],
        "c": [1.234, 2.5],
    }


def test_a_comma_that_nothing_settles_is_not_guessed_silently(read_cells):
    _, values, warning = read_cells(["1,234", "2,500"])

    assert values == [1234, 2500]
    assert "'1,234' was read as a thousands separator" in warning


def test_stray_words_among_numbers_become_missing_and_are_listed(read_cells):
    kind, values, warning = read_cells([*noise(40), "lost", "about 3"])

    assert (kind, values[-2:]) == ("number", [None, None])
    assert "'lost', 'about 3'" in warning


def test_a_word_that_recurs_among_a_few_codes_makes_them_categories(read_cells):
    assert read_cells(["0", "1", "2", "3+"] * 10)[0] == "category"


def test_none_is_a_category_and_case_and_padding_make_no_other(read_cells):
    kind, values, _ = read_cells(["None", "Mild", " mild ", "MILD.", "Ｍild", "NA"])

    assert (kind, values) == ("category", ["none", "mild", "mild", "mild", "mild", None])


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-01-31T13:05:09.250+02:00", datetime(2024, 1, 31, 13, 5, 9)),
        ("2024/1/31 13:05", datetime(2024, 1, 31, 13, 5)),
        ("1/31/2024 1:05 PM", datetime(2024, 1, 31, 13, 5)),
        ("31.01.24", datetime(2024, 1, 31)),
        ("January 31st, 2024", datetime(2024, 1, 31)),
        ("Jan 2024", datetime(2024, 1, 1)),
        ("2024-03", datetime(2024, 3, 1)),
        ("18:30:00", datetime(1970, 1, 1, 18, 30)),
    ],
)
def test_dates_are_read_as_people_write_them(read_cells, cell, moment):
    assert read_cells([cell, cell, ""]) == ("date", [moment, moment, None], "")


@pytest.mark.parametrize(("last", "month"), [("13/01/2024", 2), ("01/13/2024", 1)])
def test_one_date_anywhere_decides_day_or_month_first(read_cells, last, month):
    _, values, warning = read_cells(["01/02/2024"] * 20_000 + [last])

    assert (values[0].month, values[-1], warning) == (month, datetime(2024, 1, 13), "")


def test_dates_that_fit_both_orders_are_not_guessed_silently(read_cells):
    assert "read day first" in read_cells(["01/02/2024", "03/04/2024"])[2]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", range(40)),
        ("position", range(1, 41)),
        ("CustomerID", [7919 * i % 1000 for i in range(40)]),
        ("code", [f"K{i}" for i in range(40)]),
        ("same", [3] * 40),
        ("fold", ["Train", "test"] * 20),
    ],
)
def test_a_column_that_is_no_feature_is_ignored_with_a_warning(uploader, name, cells):
    found = inspect_file(uploader.save({name: list(cells), "x": noise(40)}), "t.csv")

    assert [column.kind for column in found.columns] == ["ignored", "number"]
    assert f"'{found.columns[0].name}' is ignored because" in found.warnings[0]


@pytest.mark.parametrize(
    ("name", "cells"),
    [("year", range(1980, 2020)), ("paid", [7919 * i % 1000 for i in range(40)])],
)
def test_distinct_whole_numbers_alone_are_no_identifier(uploader, name, cells):
    assert uploader.read({name: list(cells), "x": noise(40)}).ignored == {}
