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
        (["1.5*", "2¹", "3 [a]", "4 (p)", '="05"'], [1.5, 2, 3, 4, 5]),
        (["1,5 kg", "2 KG", "3"], [1.5, 2, 3]),
        (["$ 3.00", "$ -  ", "- €"], [3, 0, 0]),
        (
            [*(f"€{i}K" for i in range(12)), "€1.5M", "€900"],
            [*range(0, 12_000, 1000), 1_500_000, 900],
        ),
        (["1 year", "2 years"], [1, 2]),
        (["Rs. 5", "A$6", "7 zł"], [5, 6, 7]),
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


def test_bounds_among_measurements_are_stray_words_however_many(read_cells):
    kind, values, warning = read_cells([*noise(20), *(f"<{i}" for i in range(1, 15))])

    assert (kind, values[-1]) == ("number", None)
    assert "'<1', '<2'" in warning


@pytest.mark.parametrize(
    "cells",
    [["1st", "2nd", "4th"], ["5 kg", "7 lb"], ["1B", "2B"], ["1-5", "6-10"], ["Jan", "Feb"]],
)
def test_labels_that_hold_digits_or_months_stay_categories(read_cells, cells):
    assert read_cells(cells * 5)[0] == "category"


def test_a_word_that_recurs_among_a_few_codes_makes_them_categories(read_cells):
    assert read_cells(["0", "1", "2", "3+"] * 10)[0] == "category"


def test_words_that_do_not_recur_leave_a_few_codes_numbers(read_cells):
    assert read_cells([*[1, 2, 3] * 12, "lost", "see note", "unknown", "unknown"])[0] == "number"


def test_postcodes_are_categories(read_cells):
    assert read_cells(["02134", "10001"] * 5, "Zip code")[1] == ["02134", "10001"] * 5


def test_amounts_in_several_currencies_are_named(read_cells):
    assert "mixes the currencies" in read_cells([f"{'$€'[i % 2]}{i}.50" for i in range(30)])[2]
    assert "currencies" not in read_cells([f"${i}.50" for i in range(30)])[2]


def test_a_letter_that_was_taken_for_a_unit_is_named(read_cells):
    assert "unit 'a'. If its cells are codes" in read_cells([f"{i}A" for i in range(5, 30)])[2]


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
        ("Wed Jan 31 13:05:09 PST 2024", datetime(2024, 1, 31, 13, 5, 9)),
        ("Wed, 31 Jan 2024 13:05:09 +0100", datetime(2024, 1, 31, 13, 5, 9)),
        ("31JAN2024:13:05:09", datetime(2024, 1, 31, 13, 5, 9)),
        ("20240131T130509", datetime(2024, 1, 31, 13, 5, 9)),
        ("31.01.2024 13.05", datetime(2024, 1, 31, 13, 5)),
        ("Sept. 3, 2024 1 pm", datetime(2024, 9, 3, 13)),
        ("3. März 2024", datetime(2024, 3, 3)),
        ("3 de agosto de 2024", datetime(2024, 8, 3)),
        ("2024年1月31日", datetime(2024, 1, 31)),
        ("1/31/55", datetime(1955, 1, 31)),
        ("2024Q2", datetime(2024, 4, 1)),
        ("2024M02", datetime(2024, 2, 1)),
        ("Feb-24", datetime(2024, 2, 1)),
        ("18.00.00", datetime(1970, 1, 1, 18)),
        ("1899-12-31 18:30:00", datetime(1970, 1, 1, 18, 30)),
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


def test_one_column_may_mix_spellings(read_cells):
    cells = ["01-31-2024", "1/31/24", "2024-01-31", "31 Jan 2024", ""]

    assert read_cells(cells) == ("date", [datetime(2024, 1, 31)] * 4 + [None], "")


def test_another_column_settles_day_or_month_first(uploader):
    table = uploader.read("a,b\n01/02/2024,01/13/2024\n03/04/2024,01/14/2024\n")

    assert (table.columns["a"].values[0], table.warnings()) == (datetime(2024, 1, 2), [])


def test_the_first_days_of_months_are_no_days_of_january(read_cells):
    assert read_cells([f"{month}/1/2024" for month in range(1, 13)])[1][-1] == datetime(2024, 12, 1)


@pytest.mark.parametrize(
    ("name", "first", "kind"),
    [("Sale date", 45322, "date"), ("timestamp", 1706659200000, "date"), ("pay", 45322, "number")],
)
def test_a_count_of_days_or_seconds_is_a_date_under_such_a_name(read_cells, name, first, kind):
    found, values, _ = read_cells([first, first + 1, first + 7000], name)

    assert (found, values[0]) == (kind, datetime(2024, 1, 31) if kind == "date" else first)


def test_dates_that_fit_both_orders_are_not_guessed_silently(read_cells):
    assert "read day first" in read_cells(["01/02/2024", "03/04/2024"])[2]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", range(40)),
        ("position", range(1, 41)),
        ("CustomerID", [7919 * i % 1000 for i in range(40)]),
        ("customer_no", [7919 * i % 1000 for i in range(40)]),
        ("PASSENGERID", range(892, 932)),
        ("position", range(40, 0, -1)),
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
    [
        ("year", range(1980, 2020)),
        ("paid", [7919 * i % 1000 for i in range(40)]),
        ("NO", [7919 * i % 31 for i in range(40)]),
    ],
)
def test_distinct_whole_numbers_alone_are_no_identifier(uploader, name, cells):
    assert uploader.read({name: list(cells), "x": noise(40)}).ignored == {}
