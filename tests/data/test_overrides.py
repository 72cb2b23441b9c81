"""Each decision of the reader is reported, and can be overruled."""

from datetime import datetime

import pytest
from pydantic import ValidationError

from justright.errors import InvalidInput
from justright.spec.reading import Reading, ReadOptions
from tests.data.files import workbook, zipped
from tests.data.tables import noise

BOOK = workbook([["a", "b"], [1, 2]], [["c", "d"], [3, 4], [5, 6]], [])
TWO_TABLES = "a,b\n1,2\n3,4\n5,6\n7,8\n" + "9,1\n" * 20 + "\nc,d\n7,7\n8,9\n"


def test_what_was_decided_is_reported(uploader):
    text = "Títle\n\nday;größe\n01/13/2024;1,5\n01/02/2024;2,25\n"

    assert uploader.read(text.encode("utf-16")).reading == Reading(
        format="text",
        encoding="utf-16",
        delimiter=";",
        header_row=3,
        decimal=",",
        date_order="month_first",
    )


def test_the_largest_sheet_is_read_and_the_others_are_named(uploader):
    table = uploader.read(BOOK)

    assert (table.reading.sheet, table.reading.other_sheets) == ("S2", ["S1"])
    assert "To read 'S1' instead, set sheet" in table.warnings()[0]


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        (BOOK, {"sheet": "s1"}, {"a": [1], "b": [2]}),
        (BOOK, {"sheet": "1"}, {"a": [1], "b": [2]}),
        (zipped({"d/a.csv": "a\n1\n", "d/b.csv": "b\n2\n"}), {"sheet": "b.csv"}, {"b": [2]}),
        ("a,b\nж,1\n".encode("cp866"), {"encoding": "cp866"}, {"a": ["ж"], "b": [1]}),
        ("a^b\n1,5^2\n", {"delimiter": "^"}, {"a": [1.5], "b": [2]}),
        ("a,b\nc,d\n", {"header_row": 0}, {"column_1": ["a", "c"], "column_2": ["b", "d"]}),
        ("5,7\n1,2\n3,4\n", {"header_row": 1}, {"5": [1, 3], "7": [2, 4]}),
        (TWO_TABLES, {"header_row": 27}, {"c": [7, 8], "d": [7, 9]}),
        ("a;b\n1,234;2.500\n", {"decimal": ","}, {"a": [1.234], "b": [2500]}),
        ("a\n01/02/2024\n", {"date_order": "month_first"}, {"a": [datetime(2024, 1, 2)]}),
        ("a\n01/02/03\n", {"date_order": "year_first"}, {"a": [datetime(2001, 2, 3)]}),
        (
            "a;b\n-200,0;Unknown\n1,5;x\n-200;y\n",
            {"missing": ["-200", "unknown"]},
            {"a": [None, 1.5, None], "b": [None, "x", "y"]},
        ),
        ("a\n007\n7\n", {"kinds": {"A": "category"}}, {"a": ["007", "7"]}),
        ("a\n" + "1\n3+\n" * 3, {"kinds": {"a": "number"}}, {"a": [1, None] * 3}),
        ("a\n45322.5\n", {"kinds": {"a": "date"}}, {"a": [datetime(2024, 1, 31, 12)]}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_an_option_overrules_the_reader(uploader, content, options, values):
    assert uploader.values(content, **options) == values


def test_a_chosen_kind_decides_whether_a_column_is_used(uploader):
    columns = {"id": list(range(40)), "x": noise(40), "z": noise(40, 1), "y": [1, 2, 3, 4] * 10}
    built = uploader.build(columns, kinds={"id": "number", "z": "ignored"})

    assert built.data.input_names == ("id", "x")


@pytest.mark.parametrize(
    ("content", "way_out"),
    [
        ("a;b\n1.234;1\n2.500;2\n", "set decimal to ','"),
        ("a,b\n01/02/2024,1\n03/04/2024,2\n", "set date_order to month_first"),
        (TWO_TABLES, "set header_row to 27"),
        ("a,b\n-999,1\n5,2\n7,3\n", "give it in missing"),
        (("a,b\n" + "é,1\n" * 20_000).encode() + b"\xff,2\n", "set encoding"),
    ],
    ids=["decimal", "date_order", "header_row", "missing", "encoding"],
)
def test_a_doubt_names_the_option_that_settles_it(uploader, content, way_out):
    assert way_out in " ".join(uploader.read(content).warnings())


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (BOOK, {"sheet": "S9"}, "no sheet 'S9'. Set sheet to one of 'S1', 'S2'"),
        ("a\n1\n", {"sheet": "S1"}, "no sheets"),
        (zipped({"a.csv": "a\n1\n", "b.csv": "b\n2\n"}), {}, "'a.csv', 'b.csv'. Set sheet"),
        ("a\n1\n", {"header_row": 900}, "Row 900 .* past the end"),
        ("a\n1\n", {"encoding": "utf-16"}, "not in utf-16"),
        ("age\n1\n", {"kinds": {"agee": "number"}}, "Did you mean 'age'"),
        ("a\nx\ny\n", {"kinds": {"a": "date"}}, "No cell in column 'a' .* as a date"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_option_that_does_not_fit_the_file_is_refused(uploader, content, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        uploader.read(content, **options)


@pytest.mark.parametrize(
    "options", [{"encoding": "zip"}, {"encoding": "utf-9"}, {"delimiter": "::"}, {"kinds": "{"}]
)
def test_an_option_that_fits_no_file_is_refused(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)
