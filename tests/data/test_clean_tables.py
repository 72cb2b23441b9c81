"""A row that only resembles a total, a note or units is data, and names may be numbers."""

import numpy as np
import pytest

from justright.data.formats import read_raw_table
from justright.data.loading import load_preprocessing
from justright.serving.tables import TableReader
from justright.spec.reading import ReadOptions, SpellingOptions
from tests.data.tables import as_csv, noise

NAMES = ["name", "a", "b", "y"]
ROWS = [[f"n{i}", *pair, "pq"[i % 2]] for i, pair in enumerate(np.reshape(noise(60), (30, 2)))]
ODD_ROWS = [
    ["Average", 1, 2, "p"],
    ["Total Recall", 1, "", "p"],
    ["Max", "", 2, "q"],
    ["The Lord of the Rings", "", "", "p"],
    ["x", "None", "None", "p"],
    ["x", "unknown", "unknown", "rare"],
    ["x", "-", "-", "rare"],
    ["# trending", "", "", "q"],
]


@pytest.mark.parametrize("odd", ODD_ROWS, ids=str)
def test_an_odd_row_is_kept_at_either_end(uploader, odd):
    assert uploader.read(as_csv([NAMES, odd, *ROWS])).rows == 31
    assert uploader.read(as_csv([NAMES, *ROWS, odd])).rows == 31


def test_a_full_row_of_sums_needs_no_label_to_be_left_out(uploader):
    rows = [row[1:3] for row in ROWS]

    assert uploader.read(as_csv([["a", "b"], *rows, np.sum(rows, axis=0).round(5)])).rows == 30


def test_a_category_that_starts_like_a_subtotal_is_kept(uploader):
    rows = [["Subtotal gastrectomy" if i % 3 else "Biopsy", *row[1:]] for i, row in enumerate(ROWS)]

    assert uploader.read(as_csv([NAMES, *rows])).rows == 30


@pytest.mark.parametrize(
    "names",
    [
        ["1990", "2000", "2015"],
        ["1/22/20", "1/23/20", "1/24/20"],
        ["0-14", "15-64", "65+"],
        [f"{900 + 1.7 * i:.1f}" for i in range(12)],
    ],
    ids=["years", "days", "ranges", "wavelengths"],
)
def test_the_names_of_a_wide_table_are_a_header(uploader, names):
    rows = [[f"c{i}", *noise(len(names), seed=i)] for i in range(30)]
    table = uploader.read(as_csv([["place", *names], *rows]))

    assert (table.rows, list(table.columns)[1:]) == (30, names)
    assert "set header_row to 0" in table.warnings()[0]


def test_a_sparse_first_row_without_a_header_is_data(uploader):
    rows = [[*noise(4, seed=i), "pq"[i % 2]] for i in range(30)]

    assert uploader.read(as_csv([[1.5, "", "", "", "p"], *rows])).rows == 31


@pytest.mark.parametrize(
    "odd", ["x,-,-", "x,unknown,unknown", "Max,,6", "Subtotal gastrectomy,3,4", ",,"]
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_answers_line_up_with_the_rows_sent(uploader, odd, place):
    rows = ["u,1,2", "v,3,5"]
    rows.insert(place, odd)
    path = uploader.save("\n".join(["name,a,b", *rows]))
    table = read_raw_table(path, "new.csv", ReadOptions(), wanted=NAMES[:3])

    if (odd, place) == (",,", 2):
        assert table.warnings == ["Left out 1 blank row at the end."]
    else:
        assert len(table.columns["a"]) == 3


def test_the_other_decimal_mark_is_used_where_only_it_fits_the_training_values(uploader):
    preprocessing = load_preprocessing(uploader.build(as_csv([NAMES, *ROWS])).folder)

    def inputs(text):
        reader = TableReader(preprocessing, [])
        return reader.read_file(uploader.save(text), "new.csv", SpellingOptions())

    comma, point = inputs("a;b\n1,234;1,125\n"), inputs("a,b\n1.234,1.125\n")

    assert np.array_equal(comma.x(slice(1)), point.x(slice(1)))
    assert "with ',' as its decimal mark" in comma.warnings[0]
