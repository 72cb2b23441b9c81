"""A dataset's preview and histograms say what was read, and nothing of the test rows."""

from datetime import date, timedelta

import polars as pl
import pytest

from justright.data.profiling import read_profile
from tests.data.tables import noise

SPLIT = ["test"] * 2 + ["train"] * 80 + ["validation"] * 20


def profile_of(built, search="", offset=0, limit=50):
    sample = (built.folder / "sample.parquet").read_bytes()
    return read_profile(sample, built.info, search, offset, limit)


def bars(distribution):
    return {bar.label: bar.rows for bar in distribution.bars}


def test_every_kind_of_column_is_counted_without_the_test_rows(uploader):
    table = {
        "rooms": [777, 777, *[1, 2, 4, None] * 25],
        "size": [777, 777, *range(100, 200)],
        "day": [date(1999, 1, 1)] * 2 + [date(2024, 1, 1) + timedelta(i) for i in range(100)],
        "town": ["secret"] * 2 + ["Bern", "Bern", "BERN ", "Chur"] * 25,
        "note": [f"secret {i}" if i < 2 else f"note {i}" for i in range(102)],
        "s": SPLIT,
        "y": [777, 777, *(i / 4 for i in range(100))],
    }
    profile = profile_of(uploader.build(table, split_column="s"))
    rooms, size, day, town, note, *_ = profile.columns

    assert (profile.sampled_rows, profile.preview_rows) == (100, list(range(3, 11)))
    assert rooms.preview[:4] == ["1", "2", "4", None]
    assert bars(rooms.distribution) == {"1": 25, "2": 25, "3": 0, "4": 25}
    assert bars(size.distribution) == {f"{n} to {n + 4}": 5 for n in range(100, 200, 5)}
    assert (day.distribution.lowest, day.distribution.highest) == ("2024-01-01", "2024-04-09")
    assert bars(town.distribution) == {"Bern": 75, "Chur": 25}
    assert (note.kind, note.distribution.distinct, len(note.distribution.bars)) == (
        "ignored",
        100,
        5,
    )
    assert set(bars(profile.targets["y"]).values()) == {5}
    assert not any(word in profile.model_dump_json() for word in ("777", "secret", "1999"))


@pytest.mark.parametrize(
    "values", [[-1.7e308, 1.7e308], [1e300, 1e300], [5e-324, 1e-323], [2.0**60, 2.0**60 + 256]]
)
def test_a_histogram_counts_every_row_whatever_its_numbers(uploader, values):
    table = pl.DataFrame({"c": values * 51, "x": noise(102), "s": SPLIT, "y": noise(102, 1)})
    column = profile_of(uploader.build(table, split_column="s")).columns[0]

    assert sum(bar.rows for bar in column.distribution.bars) == 100


def test_columns_are_found_by_name_and_by_page_and_a_name_is_no_pattern(uploader):
    names = ["*", "^x.*$", "row", "0", *(f"Gene {i}" for i in range(12))]
    table = {name: [place + row / 100 for row in range(40)] for place, name in enumerate(names)}
    built = uploader.build(pl.DataFrame({**table, "list": [[1]] * 40, "y": noise(40)}))
    found = profile_of(built, "gene 1", offset=1, limit=5)

    assert (found.matching_columns, [c.name for c in found.columns]) == (3, ["Gene 10", "Gene 11"])
    previews = [column.preview[0] for column in profile_of(built).columns[:-1]]
    assert [text and int(float(text)) for text in previews] == [*range(16), None]
