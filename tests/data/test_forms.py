"""However a table is saved, it gives the same dataset."""

import csv
import gzip
import io
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from xml.sax.saxutils import escape

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.data.tables import as_csv, as_rows, customers, noise

CLEAN = customers()
ROWS = as_rows(CLEAN)
TEXT = as_csv(ROWS)
NUMBER_STYLES = [
    str,
    "{:,.2f}".format,
    "${:,.2f}".format,
    lambda number: str(number).replace(".", ","),
    lambda number: f"{number:,.2f} €".translate(str.maketrans(",.", ".,")),
]


@pytest.fixture(scope="module")
def clean_id(uploader):
    return uploader.build(TEXT).info.id


def zipped(files: dict[str, str]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook(rows: list[list]) -> bytes:
    def cell(value):
        if isinstance(value, int | float):
            return f"<c><v>{value}</v></c>"
        return f'<c t="inlineStr"><is><t>{escape(str(value or ""))}</t></is></c>'

    links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="a" Type="{}/{}" Target="{}"/></Relationships>'
    cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    return zipped(
        {
            "_rels/.rels": link.format(links, "officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{links}"><sheets>'
            '<sheet name="Data" sheetId="1" r:id="a"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": link.format(links, "worksheet", "worksheets/a.xml"),
            "xl/worksheets/a.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
        }
    )


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    number=st.sampled_from(NUMBER_STYLES),
    day=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%y"]),
    missing=st.sampled_from(["", "NA", "n/a", "?", "#DIV/0!"]),
    above=st.sampled_from([[], [["Customers"], []], [["Exported", "2024-05-01"], ["Rows", "60"]]]),
    below=st.sampled_from([[], [["Total", "", "1", "2", ""]], [[], ["Source: the ledger"]]]),
    trailing=st.sampled_from([[], [""]]),
)
def test_any_dialect_gives_the_same_dataset(
    uploader,
    clean_id,
    separator,
    line_end,
    quoting,
    encoding,
    number,
    day,
    missing,
    above,
    below,
    trailing,
):
    spelled = CLEAN | {
        "joined": [joined.strftime(day) for joined in CLEAN["joined"]],
        "income": list(map(number, CLEAN["income"])),
        "age": [age or missing for age in CLEAN["age"]],
    }
    rows = [row + trailing for row in above + as_rows(spelled) + below]
    text = as_csv(rows, delimiter=separator, lineterminator=line_end, quoting=quoting)

    assert uploader.build(text.encode(encoding)).info.id == clean_id


TWINS = {
    "gzip": gzip.compress(TEXT.encode()),
    "zip": zipped({"a/t.csv": TEXT, "a/.DS_Store": "x", "__MACOSX/a/._t.csv": "x"}),
    "parquet": pl.DataFrame(CLEAN),
    "json lines": pl.DataFrame(CLEAN).write_ndjson(),
    "xlsx": workbook([["Customers"], *ROWS]),
    "mixed line ends": TEXT.replace("\n", "\r\n", 20),
    "blank lines": "\n\n" + TEXT.replace("\n", "\n  \n,,,,\n", 3),
    "padding": "\n".join(" , ".join(f'"{cell or ""}"' for cell in row) for row in ROWS),
    "separator line": "sep=;\n" + as_csv(ROWS, delimiter=";"),
    "code fence": f"```csv\n{TEXT}```\n",
    "units": as_csv([ROWS[0], ["", "", "EUR", "years", ""], *ROWS[1:]]),
    "dashes for units": as_csv([ROWS[0], ["", "", "-", "-", ""], *ROWS[1:]]),
    "group names": as_csv([["Who", "Who", "Facts", "Facts", "Facts"], *ROWS]),
    "second title and header": as_csv([*ROWS[:30], [], ["Second region"], ROWS[0], *ROWS[30:]]),
    "unlabelled totals": as_csv([*ROWS, ["", "", round(sum(CLEAN["income"]), 2), "", ""]]),
    "empty first column": as_csv([["", *row] for row in ROWS]),
    "NUL": TEXT.replace("income", "inc\0ome"),
}


@pytest.mark.parametrize("form", TWINS)
def test_a_twin_gives_the_same_dataset(uploader, clean_id, form):
    assert uploader.build(TWINS[form]).info.id == clean_id


def test_rows_around_the_table_are_named(uploader):
    built = uploader.build(as_csv([["Customers"], [], *ROWS, ["Total", "", 5, 6, ""]]))

    assert built.warns("Left out 2 rows", "row 1, 64")


def test_an_accent_far_into_the_file_decides_the_encoding(uploader):
    text = "x,place\n" + "1,plain\n" * 40_000 + "2,Zürich café\n"

    assert uploader.values(text.encode("cp1252"))["place"][-1] == "zürich café"


def test_words_with_apostrophes_leave_two_columns(uploader):
    lines = ["it's a dog's life,1", "'tis the cat's day,0", "we don't know yet,1"] * 5
    values = uploader.values("the text of it,y\n" + "\n".join(lines))

    assert list(values) == ["the text of it", "y"]
    assert values["the text of it"][:2] == ["it's a dog's life", "'tis the cat's day"]
    assert values["y"] == [1, 0, 1] * 5


def test_a_byte_order_mark_before_a_quoted_name_leaves_two_columns(uploader):
    assert uploader.values('\ufeff"a,b",y\n1,2\n3,5\n') == {"a,b": [1, 3], "y": [2, 5]}


@pytest.mark.parametrize("plain_rows", [0, 5000])
def test_quotes_hold_line_breaks_separators_and_quotes(uploader, plain_rows):
    rows = [["x", "note"], *[[1, "plain"]] * plain_rows, [2, 'a,\n"b"'], [3, "c"]]

    assert uploader.values(as_csv(rows))["note"][-2:] == ['a, "b"', "c"]


def test_inch_marks_are_no_quotes(uploader):
    text = "size,x\n" + '5" nail,1\n7" nail,2\nscrew,3\n' * 3

    assert uploader.values(text)["size"] == ['5" nail', '7" nail', "screw"] * 3


def test_aligned_text_without_a_header_keeps_its_first_row(uploader):
    table = uploader.read("  AB   0.49  10 cp\nCDEF   0.07   9 im \n" * 6)

    assert (table.rows, list(table.columns)) == (12, [f"column_{i}" for i in (1, 2, 3, 4)])
    assert "No header" in table.warnings()[0]


@pytest.mark.parametrize(
    "header", ["0,1,2,3", "0,1,2,label", "2019,2020,2021,label", "x1,x2,x3,y", "a,b,3,y"]
)
def test_names_that_look_like_numbers_are_a_header(uploader, header):
    rows = zip(noise(20, 1), noise(20, 2), noise(20, 3), [0, 1] * 10, strict=True)
    table = uploader.read(f"{header}\n{as_csv(list(rows))}")

    assert (table.rows, list(table.columns)) == (20, header.split(","))


@pytest.mark.parametrize("header", ["", "colour,size\n"])
def test_a_table_of_words_keeps_every_row_with_or_without_a_header(uploader, header):
    assert uploader.read(header + "red,big\nblue,small\nred,small\n" * 7).rows == 21


@pytest.mark.parametrize("first", ["oops,1.5,a", "?,?,a", ",,a", "1.5,2.5,rare"])
def test_an_odd_first_row_is_still_data(uploader, first):
    rows = list(zip(noise(30, 1), noise(30, 2), "ab" * 15, strict=True))
    table = uploader.read(f"p,q,y\n{first}\n{as_csv(rows)}")

    assert (table.rows, list(table.columns)) == (31, ["p", "q", "y"])


def test_names_are_cleaned_and_made_unique(uploader):
    table = uploader.read(" a ,a,a_2,,b\u200b\n1,2,3,4,5\n6,8,7,9,1\n")

    assert list(table.columns) == ["a", "a_3", "a_2", "unnamed_4", "b"]


def test_names_that_polars_would_expand_are_plain_names(uploader):
    built = uploader.build({"*": noise(30), "^a.*$": list("abc" * 10), "^y$": [0, 1] * 15}, "^y$")

    assert built.data.input_names == ("*", "^a.*$", "^a.*$", "^a.*$")


def test_a_row_with_a_stray_separator_is_left_out_and_named(uploader):
    table = uploader.read(as_csv([*ROWS[:5], ["Paris", "TX", *ROWS[5][1:]], *ROWS[6:]]))

    assert table.rows == 59
    assert "row 6" in table.warnings()[0]


def test_every_parquet_type_is_used_or_ignored_with_a_reason(uploader):
    count = range(40)
    frame = pl.DataFrame(
        {
            "point": [{"x": i % 7, "tag": {"name\0": "ab"[i % 2]}} for i in count],
            "flag": [i % 3 == 0 for i in count],
            "day": [date(2020, 1, 1) + timedelta(17 * i) for i in count],
            "at": [datetime(2020, 1, 1, i % 24, tzinfo=UTC) for i in count],
            "clock": [time(i % 24) for i in count],
            "wait": [timedelta(minutes=i % 5) for i in count],
            "level": pl.Series(list("abcd" * 10), dtype=pl.Categorical),
            "wild": [float("nan"), float("inf"), *noise(38)],
            "list": [[i] for i in count],
            "blob": [b"\xff"] * 40,
            "nothing": [None] * 40,
            "y": [Decimal(i) / 4 for i in count],
        }
    )
    built = uploader.build(frame)

    assert {column.name: column.kind for column in built.info.columns} == {
        **dict.fromkeys(["point.x", "wait", "wild", "y"], "number"),
        **dict.fromkeys(["point.tag.name", "flag", "level"], "category"),
        **dict.fromkeys(["day", "at", "clock"], "date"),
        **dict.fromkeys(["list", "blob", "nothing"], "ignored"),
    }
    assert built.warns("'list'", "lists")
    assert built.warns("'wild'", "1 infinite")
    assert built.rows("train")["y"].max() <= 9.75
    assert np.isfinite(built.data.train.x).all()
