"""Signs of a faked score are found, and each comes with the change that deals with it."""

from datetime import date, timedelta

import numpy as np
import pytest

from tests.data.tables import noise

ROWS = 600
RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=ROWS)
DAYS = [date(2020, 1, 1) + timedelta(row // 3) for row in range(ROWS)]


def suspected(uploader, name, values, **options):
    built = uploader.build({"x": noise(ROWS), name: list(values), "y": Y.tolist()}, **options)
    assert all(each.warning in built.info.warnings for each in built.info.suspicions)
    return [each.remedy for each in built.info.suspicions]


@pytest.mark.parametrize(
    ("values", "is_leak"),
    [
        (Y ^ (np.arange(ROWS) % 50 == 0), True),
        (np.where(Y, RNG.random(ROWS).astype(str), ""), True),
        (Y ^ (np.arange(ROWS) % 10 == 0), False),
        (np.where(Y | (RNG.random(ROWS) < 0.4), RNG.random(ROWS), 0), False),
        (np.where((Y == 0) | (RNG.random(ROWS) < 0.3), 0, RNG.random(ROWS)), False),
    ],
    ids=["98% right", "filled in for one class", "90% right", "zero rules one out", "often zero"],
)
def test_a_leak_is_a_column_that_is_nearly_always_right(uploader, values, is_leak):
    assert suspected(uploader, "c", values) == [{"kinds": {"c": "ignored"}}] * is_leak


@pytest.mark.parametrize(
    ("name", "values", "option"),
    [
        ("patient_id", RNG.integers(100, size=ROWS), "group_column"),
        ("Subject", np.arange(ROWS) // 2, "group_column"),
        ("who", [f"C-{n}" for n in RNG.integers(100, size=ROWS)], "group_column"),
        ("age", RNG.integers(100, size=ROWS), None),
        ("store_id", RNG.integers(4, size=ROWS), None),
        ("id", np.arange(ROWS), None),
        ("sold", DAYS, "time_column"),
        ("sold", DAYS[::-1], "time_column"),
        ("year", 1990 + np.arange(ROWS) // 30, "time_column"),
        ("born", RNG.permutation(DAYS), None),
        ("clock", [f"{row % 24}:00" for row in range(ROWS)], None),
    ],
)
def test_a_split_by_group_or_time_is_suggested_until_it_is_made(uploader, name, values, option):
    assert suspected(uploader, name, values) == ([{option: name}] if option else [])
    if option:
        assert suspected(uploader, name, values, **{option: name}) == []


def test_an_identifier_that_repeats_only_in_copies_is_no_group(uploader):
    table = {"id": list(range(100)) * 2, "x": noise(100) * 2, "y": Y[:100].tolist() * 2}

    assert uploader.build(table).info.suspicions == []
