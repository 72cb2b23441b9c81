"""However a table is saved, it gives the same dataset."""

import bz2
import csv
import gzip
import json
import lzma
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from justright.data.decoding import SAMPLE_BYTES
from tests.data.files import as_parquet, workbook, zipped
from tests.data.tables import as_csv, as_rows, customers, noise

CLEAN = customers()
ROWS = as_rows(CLEAN)
TEXT = as_csv(ROWS)
NUMBER_STYLES = [
    str,
    "{:,.2f}".format,
    "${:,.2f}".format,
    "{} kg".format,
    lambda number: f"{number}*" if number > 70_000 else str(number),
    lambda number: str(number).replace(".", ","),
    lambda number: f"{number:,.2f} €".translate(str.maketrans(",.", ".,")),
]


DAY_STYLES = [
    *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%y", "%y-%m-%d"),
    *("%Y%m%d", "%d%b%Y", "%A, %d %B %Y", "%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00 AM"),
]
ABOVE = [
    [],
    [["Customers"], []],
    [["Exported", "2024-05-01"], ["Rows", "60"]],
    [["# Made by a script", " with", " commas", " in", " its", " comment"], ["#"]],
]
BELOW = [
    [],
    [["Total", "", "1", "2", ""]],
    [[], ["Source: the ledger"]],
    [["Mean", "", "1", "2", ""], [], ["Notes"], ["1", "Before tax"], ["2", "At the last birthday"]],
]


@pytest.fixture(scope="module")
def clean_id(uploader):
    return uploader.build(TEXT).info.id


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    number=st.sampled_from(NUMBER_STYLES),
    day=st.sampled_from(DAY_STYLES),
    missing=st.sampled_from(["", "NA", "n/a", "?", "#DIV/0!", ".."]),
    above=st.sampled_from(ABOVE),
    below=st.sampled_from(BELOW),
    units=st.sampled_from([[], [["", "", "(EUR)", "years", ""]]]),
    repeats=st.booleans(),
    pack=st.sampled_from([bytes, gzip.compress, lambda content: zipped({"t.csv": content})]),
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
    units,
    repeats,
    pack,
    trailing,
):
    spelled = CLEAN | {
        "joined": [joined.strftime(day) for joined in CLEAN["joined"]],
        "income": list(map(number, CLEAN["income"])),
        "age": [age or missing for age in CLEAN["age"]],
    }
    names, *data = as_rows(spelled)
    header = [names, *units]
    table = header + data[:30] + repeats * [[], *header] + data[30:]
    rows = [row + trailing for row in above + table + below]
    text = as_csv(rows, delimiter=separator, lineterminator=line_end, quoting=quoting)

    assert uploader.build(pack(text.encode(encoding))).info.id == clean_id


def aligned(rows, justify):
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(justify, row, widths)) for row in cells)


def as_r(separator):
    """write.table gives the row names no column name."""
    rows = [ROWS[0], *([str(i), *row] for i, row in enumerate(ROWS[1:], 1))]
    return as_csv(rows, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC).replace('""', "NA")


BARS = as_csv([["", *row, ""] for row in ROWS], delimiter="|").split("\n", 1)
TWINS = {
    "bz2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "gzip of parquet": gzip.compress(as_parquet(pl.DataFrame(CLEAN))),
    "zip with notes": zipped({"t.data": TEXT, "t.names": "About it", "Index": "Files"}),
    "zip of xlsx": zipped({"t.xlsx": workbook(ROWS), "README.txt": "About it"}),
    "xlsx with notes": workbook([["About"], ["it"]], [ROWS[0], [*ROWS[1], "check"], *ROWS[2:]]),
    "json lines with NaN": pl.DataFrame(CLEAN).write_ndjson().replace("null", "NaN"),
    "json lines in a fence": f"```json\n// all\n{pl.DataFrame(CLEAN).write_ndjson()}```",
    "small table first": as_csv([["town", "day", "sum", "n", "all"], ROWS[9], [], *ROWS]),
    "left-aligned": aligned(ROWS, str.ljust),
    "right-aligned": "Customers of the year\n\n" + aligned(ROWS, str.rjust),
    "markdown": f"{BARS[0]}\n|---|:--|---|--:|---|\n{BARS[1]}",
    "sql shell": as_csv([ROWS[0], ["----"] * 5, *ROWS[1:], [], ["(60 rows affected)"]]),
    "many comments": '# a "note, and more\n' * 300 + TEXT.replace("\n", "\n# aside, here\n", 9),
    "commented header": "# " + TEXT,
    "arff": "% About\n@relation t\n"
    + "".join(f"@attribute {name} {{a,b}}\n" for name in CLEAN)
    + f"@data\n{as_csv(ROWS[1:])}",
    "merged names": as_csv(
        [["city", "joined", "Facts", "", "y"], ["", "", "income", "age", ""], *ROWS[1:]]
    ),
    "name above a gap": as_csv([["Who", "", "", "", "y"], [*ROWS[0][:4], ""], *ROWS[1:]]),
    "second table": as_csv([*ROWS, [], ["By town"], ["town", "day", "sum"], ["Bern", "x", 5]]),
    "long notes": as_csv([*ROWS, *([f"Note {i}: mind this", " and that"] for i in range(30))]),
    "subtotals": as_csv([*ROWS[:20], ["Subtotal", "", 5, 6, ""], *ROWS[20:]]),
    "header again in capitals": as_csv([*ROWS[:9], [], [n.upper() for n in ROWS[0]], *ROWS[9:]]),
    "side notes": as_csv([[*ROWS[0], "", ""], [*ROWS[1], "", "check"], *ROWS[2:]]),
    "far down": ",,,,\n" * 400 + TEXT,
    "end of a DOS file": TEXT + "\x1a",
    "gzip": gzip.compress(TEXT.encode()),
    "zip": zipped({"a/t.csv": TEXT, "a/.DS_Store": "x", "__MACOSX/a/._t.csv": "x"}),
    "parquet": pl.DataFrame(CLEAN),
    "json array": pl.DataFrame(CLEAN).write_json(),
    "indented json": json.dumps(pl.DataFrame(CLEAN).to_dicts(), indent=2, default=str),
    "overall": as_csv([*ROWS, ["Overall", "", 5, 6, ""], ["Average age", "", "", 45, ""]]),
    "generated on": as_csv([*ROWS, ["Generated on", "2024-01-31"]]),
    "units in brackets": as_csv([ROWS[0], ["", "", "[1000]", "[%]", ""], *ROWS[1:]]),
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


@pytest.mark.parametrize("separator", " ,\t")
def test_the_row_names_of_r_get_a_column_of_their_own(uploader, separator):
    values = uploader.values(as_r(separator))

    assert values == {"unnamed_1": list(range(1, 61)), **uploader.values(TEXT)}


def test_two_rows_of_names_are_joined_where_one_would_not_tell_columns_apart(uploader):
    rows = as_csv(list(zip(*(noise(20, seed) for seed in range(5)), strict=True)))
    table = uploader.read("dose,height,,weight,\n,mean,sd,mean,sd\n" + rows)

    assert list(table.columns) == ["dose", "height mean", "height sd", "weight mean", "weight sd"]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ('18.0   8   307.0\t"chevy impala"\n15.0   6   95.00\t"ford"\n' * 5, [15, 6, 95, "ford"]),
        ("1.5\t2\t3\n2.5\t\t4\t5\n1.5\t6\t7\n" * 5, [1.5, 6, 7]),
        ("1.5\t2\t3\n2.5\t\t5\n1.5\t\t7\n" * 5, [1.5, None, 7]),
        ("a b c\n" + "1,5 2,25 3\n4 5,5 6,5\n" * 5, [4, 5.5, 6.5]),
        ("# a b c\n" + "1e0 2e1 3e0\n4e0 5e0 6e0\n" * 5, [4, 5, 6]),
        ("name,a,b\n" + "#ff0000,1,2\n#1,3,4\n" * 5, ["#1", 3, 4]),
        ("#,name,a\n" + "1,x,2\n3,y,4\n" * 5, [3, "y", 4]),
        ("kind,a,b\n" + "total,1,2\nmen,3,4\n" * 5 + "total,5,6\n", ["total", 5, 6]),
        ("name,a,b\n" + "".join(f"n{i},{i},2\n" for i in range(9)) + "Max,5,6\n", ["max", 5, 6]),
    ],
    ids=["blanks", "tabs", "gaps", "commas", "numpy", "colours", "hash", "totals", "a name"],
)
def test_the_last_row_keeps_its_cells(uploader, text, last):
    assert [column[-1] for column in uploader.values(text).values()] == last


def test_a_name_that_starts_like_a_comment_is_kept(uploader):
    values = uploader.values("# of what,x\n" + "all,1\n% men,2\nsome,3\n" * 4)

    assert values["# of what"] == ["all", "% men", "some"] * 4


def test_a_sheet_keeps_every_digit(uploader):
    numbers = [1e-12, 0.1234567890123456, 3.0]

    assert uploader.values(workbook([["x", "y"], *([x, 1] for x in numbers)]))["x"] == numbers


def test_rows_around_the_table_are_named(uploader):
    built = uploader.build(as_csv([["Customers"], [], *ROWS, ["Total", "", 5, 6, ""]]))

    assert built.warns("Left out 2 rows", "row 1, 64")


def test_an_accent_far_into_the_file_decides_the_encoding(uploader):
    text = "x,place\n" + "1,plain\n" * 40_000 + "2,Zürich café\n"

    assert uploader.values(text.encode("cp1252"))["place"][-1] == "zürich café"


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [
        *(("cp1252", cell) for cell in ("£1200.50", "año", "Größe", "m²")),
        *(("cp1250", "Łódź"), ("cp1251", "Москва"), ("cp932", "東京")),
    ],
)
def test_one_accented_cell_among_numbers_shows_its_code_page(uploader, encoding, cell):
    text = as_csv([["c", "x", "y"], [cell, 1, "no"], *([3, x, "yes"] for x in noise(40))])
    table = uploader.read(text.encode(encoding))

    assert table.cells["c"][0] == cell
    assert any("set encoding" in each for each in table.warnings()) == (encoding != "cp1252")


def test_a_first_accent_that_ends_a_block_is_read_whole(uploader):
    text = "x,c\n" + "1,plain\n" * 8000 + "2,"
    cell = "a" * (SAMPLE_BYTES - len(text) - 1) + "ü"

    assert uploader.values(f"{text}{cell}\n3,b\n")["c"][-2] == cell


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


def test_stray_quotes_beside_quoted_cells_cost_no_row(uploader):
    text = "size,x\n" + '"a, b",1\n5" nail,2\n"two\nlines",3\n7" nail,4\n' * 3

    assert uploader.values(text)["size"] == ["a, b", '5" nail', "two lines", '7" nail'] * 3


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
