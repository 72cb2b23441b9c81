"""A file of many blocks reads as one of a single block does, and one past a limit is refused."""

import gzip

import polars as pl
import pytest

from justright.data import decoding, delimited, limits, workbooks
from justright.data.limits import LIMITS
from justright.errors import InvalidInput, TooLarge
from tests.cli.refusals import refusal
from tests.data.files import workbook, zipped
from tests.data.tables import as_csv, as_rows, noise
from tests.support.processes import run_justright

COUNT = 900
COLUMNS = {
    "x": noise(COUNT),
    "gaps": [i % 7 or "NA" for i in range(COUNT)],
    "zip": [f"{i % 50:05}" for i in range(COUNT)],
    "late": [i % 3 if i < 800 else "3+" for i in range(COUNT)],
    "note": ["a,\nb" if i % 4 else " c " for i in range(COUNT)],
    "y": [i % 2 for i in range(COUNT)],
}
ROWS = as_rows(COLUMNS)


@pytest.mark.parametrize(
    "text",
    [
        as_csv(ROWS),
        as_csv([["Title"], *ROWS[:700], [], *ROWS[700:], ["Total", 5, "", "", "", ""]]),
        as_csv([row[4:] + row[:4] for row in [*ROWS, ["", "", "", "", "Source: me", ""]]]),
        as_csv([*ROWS[:700], ROWS[0], *ROWS[700:]], lineterminator="\r\n"),
        as_csv(ROWS, delimiter=";").replace(".", ",").replace("\n0,", "\n 0,"),
    ],
    ids=["plain", "footer", "text first", "header again", "decimal commas"],
)
def test_blocks_do_not_change_what_is_read(uploader, monkeypatch, text):
    whole = uploader.read(text)
    monkeypatch.setattr(decoding, "BLOCK", 4001)
    monkeypatch.setattr(delimited, "FEWEST_IN_A_BLOCK", 1)
    table = uploader.read(text)

    assert table.rows == COUNT
    assert (table.warnings(), table.reading) == (whole.warnings(), whole.reading)
    for name, column in table.columns.items():
        assert column.values.to_list() == whole.columns[name].values.to_list()
    assert table.cells["zip"][1] == "00001"
    assert (table.cells["y"].dtype == pl.Float64) == (text.count("gaps") == 1)


def test_a_large_workbook_is_read_in_another_process(uploader, monkeypatch):
    monkeypatch.setattr(workbooks, "LARGE", 0)
    book = workbook([["a", "b"], [1, 2]])

    assert uploader.values(book) == {"a": [1], "b": [2]}
    with pytest.raises(InvalidInput, match="no sheet 'Other'"):
        uploader.read(book, sheet="Other")


FAR_CELL = (
    '<row r="1"><c r="A1"><v>1</v></c></row><row r="999999"><c r="XFD999999"><v>1</v></c></row>'
)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"1,2\n" * 400_000), "10,000 rows.*JUSTRIGHT_MAX_ROWS"),
        (gzip.compress(b"1" * 400_000), "characters in one line"),
        (zipped({"t.csv": "1,2\n" * 2_000_000}), "unpacked bytes.*JUSTRIGHT_MAX_UNPACKED_SIZE"),
        (pl.DataFrame({"a": ["x" * 10_000] * 1000}), "unpacked bytes"),
        (pl.DataFrame({"a": ["x" * 10_000] * 1000}, {"a": pl.Categorical}), "unpacked bytes"),
        (workbook(FAR_CELL), "999,999 rows and 16,384 columns"),
        ("a," * 500 + "\n" + "1\n" * 9000, "nearly all of that is empty"),
        ("".join(f'{{"k{i}": 1}}\n' for i in range(900)), "nearly all of that is empty"),
    ],
    ids=["rows", "line", "zip", "parquet", "categorical", "far cell", "short rows", "keys"],
)
def test_a_small_file_that_would_fill_the_memory_is_refused(uploader, monkeypatch, content, cause):
    for unit, most in {
        "rows": 10_000,
        "unpacked bytes": 4e6,
        "characters in one line": 1e5,
    }.items():
        monkeypatch.setitem(LIMITS, unit, most)
    monkeypatch.setattr(limits, "HARMLESS_CELLS", 10_000)

    with pytest.raises(TooLarge, match=cause):
        uploader.read(content)


def test_rows_around_a_table_do_not_count_against_the_limit(uploader, monkeypatch):
    monkeypatch.setitem(LIMITS, "rows", 5)

    assert uploader.read("Title\na,b\n" + "1,2\n" * 5 + "Source: me").rows == 5


def test_a_limit_is_a_setting(uploader):
    file = uploader.save("a,b\n" + "1,2\n" * 6)

    assert "more than 5 rows" in refusal(
        run_justright("inspect", file, env={"JUSTRIGHT_MAX_ROWS": "5"})
    )


def test_a_split_is_stored_as_text_so_that_it_lists_no_category_of_another(uploader):
    assert uploader.build(COLUMNS).rows("train")["note"].dtype == pl.String
