"""A file that cannot be used is refused with its cause, and leaves nothing behind."""

import gzip
import json
import random

import polars as pl
import pytest

from justright.data.limits import LIMITS
from justright.data.reading import inspect_file
from justright.errors import InvalidInput, JobFailed, TooLarge
from tests.data.tables import Uploader, as_csv, as_rows, customers, noise

GOOD = {"x": noise(40), "churned": ["a", "b"] * 20, "y": [0, 1] * 20}
TEXT = as_csv(as_rows(GOOD))

CASES = {
    "misspelt target": (GOOD, {"target": "churnd"}, "no column 'churnd'. Did you mean 'churned'"),
    "unknown target": (GOOD, {"target": "qqq"}, "columns are 'x', 'churned', 'y'"),
    "no target": (GOOD, {"target": None}, "needs a target.*'x', 'churned', 'y'"),
    "one class": (GOOD | {"y": ["yes", "YES "] * 20}, {}, "only one class"),
    "constant": (GOOD | {"y": [2.5] * 40}, {}, "constant: it is 2.5"),
    "empty target": (GOOD | {"y": [None] * 40}, {}, "'y' of table.csv is empty"),
    "date target": (customers(), {"target": "joined"}, "holds dates"),
    "text to regress": (GOOD, {"target": "churned", "task": "regression"}, "needs numbers"),
    "a class a row": (GOOD, {"target": "x", "task": "classification"}, "too many to be classes"),
    "empty": (b"", {}, "is empty"),
    "only blanks": ("\n ,,\n,,\n", {}, "is empty"),
    "header only": ("x,y\n", {}, "header but no rows"),
    "no parquet rows": (pl.DataFrame(GOOD).clear(), {}, "has no rows"),
    "binary": (random.Random(0).randbytes(4000), {}, "binary data"),
    "image": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "binary data"),
    "cut gzip": (gzip.compress(TEXT.encode())[:-30], {}, "damaged"),
    "cut parquet": (b"PAR1" + bytes(40), {}, "damaged"),
    "cut zip": (b"PK\x03\x04" + bytes(40), {}, "damaged"),
    "json": ("[[1, 2], [3, 4]]", {}, "JSON, XML or HTML"),
    "broken json lines": ('{"x": 1}\n{"x": ', {}, "not a table in JSON"),
    "open quote": (TEXT * 5 + '1,"a,0\n' + TEXT, {}, "never closed"),
    "unnamed cells": ("x,y\n" + "1,5,a\n2,7,b\n" * 10, {}, "2 column names, but more cells"),
    "only the target": ({"y": [0, 1] * 20}, {}, "no usable feature"),
    "only an id": ({"id": list(range(40)), "y": [0, 1] * 20}, {}, "no usable feature.*'id'"),
    "few rows": ("x,y\n1,a\n2,b\n", {}, "only 2 rows"),
    "few labels": (GOOD | {"y": [0, 1] * 3 + [None] * 34}, {}, "only 6 labelled rows"),
    "bad split": (GOOD | {"s": ["train", "tset"] * 20}, {"split_column": "s"}, "'tset' in 20 rows"),
    "no train": (GOOD | {"s": ["test"] * 40}, {"split_column": "s"}, "no train rows"),
    "split is target": (GOOD, {"split_column": "y"}, "both the target and the split"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_refusal_names_its_cause_and_writes_nothing(tmp_path, case):
    content, options, cause = CASES[case]

    with pytest.raises(InvalidInput, match=cause):
        Uploader(tmp_path).build(content, **options)
    assert list(tmp_path.glob("dataset*/*")) == []


@pytest.mark.parametrize(
    ("unit", "content"),
    [
        ("unpacked bytes", gzip.compress(TEXT.encode())),
        *(
            (unit, form)
            for unit in ("rows", "columns", "cells")
            for form in (GOOD, pl.DataFrame(GOOD))
        ),
        ("network inputs over all rows", GOOD),
    ],
)
def test_a_table_past_a_limit_is_refused(uploader, monkeypatch, unit, content):
    monkeypatch.setitem(LIMITS, unit, 2)

    with pytest.raises(TooLarge, match=f"more than 2 {unit}"):
        uploader.build(content)


def test_the_target_is_found_whatever_its_case_or_padding(uploader):
    assert uploader.build(GOOD, target=" Churned ").info.targets == ["churned"]


def test_a_file_name_is_made_safe_to_store(uploader):
    with pytest.raises(InvalidInput, match=r"^ab\?\.csv is empty"):
        inspect_file(uploader.save(""), "a\0b\udcff.csv")


def test_a_dataset_in_another_format_is_not_misread(uploader):
    built = uploader.build(GOOD)
    file = built.folder / "info.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))

    with pytest.raises(JobFailed, match="format 99"):
        _ = built.data
