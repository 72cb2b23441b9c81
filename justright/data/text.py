"""When two texts are the same, and when a text stands for no value."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import polars as pl

# "None" is absent on purpose: it is a real category (no air bags, no symptoms).
MISSING = (
    *(
        "",
        "?",
        "-",
        "--",
        "–",
        "—",
        ".",
        "na",
        "n/a",
        "n.a",
        "n.a.",
        "nan",
        "nat",
        "null",
        "<na>",
        "\\n",
    ),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
LONGEST_NAME = 200
_INVISIBLE = r"[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]"


def is_missing(text: pl.Expr) -> pl.Expr:
    return text.is_null() | text.str.to_lowercase().is_in(MISSING)


def spelling(text: pl.Expr) -> pl.Expr:
    """A category or label as it is shown: unpadded, with 1.0 as 1, and null if missing."""
    tidy = (
        text.str.normalize("NFC")
        .str.replace_all(_INVISIBLE, "")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars()
        .str.replace(r"^(-?\d+)\.0+$", "${1}")
    )
    return pl.when(~is_missing(tidy)).then(tidy)


def spellings(cells: pl.Series) -> pl.Series:
    return _per_distinct_value(cells, spelling)


def category_keys(cells: pl.Series) -> pl.Series:
    """What is left of each text once case, padding, letter width and a final period are gone."""

    def key(text: pl.Expr) -> pl.Expr:
        plain = text.str.normalize("NFKC").str.replace(r"(\w)\.+\s*$", "${1}")
        return spelling(plain).str.to_lowercase()

    return _per_distinct_value(cells, key)


def evaluate(cells: pl.Series, formula: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    return cells.to_frame("cell").select(formula(pl.col("cell")).alias("cell")).to_series()


def _per_distinct_value(cells: pl.Series, formula: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    cells = cells.alias("cell").cast(pl.String)
    distinct = cells.unique().drop_nulls()
    results = evaluate(distinct, formula)
    if results.equals(distinct):
        return cells
    return cells.replace_strict(distinct, results, default=None, return_dtype=pl.String)


def clean_name(name: str) -> str:
    """A name that any database and any page can hold."""
    encodable = name.encode("utf-8", "replace").decode()
    visible = re.sub(_INVISIBLE, "", unicodedata.normalize("NFC", encodable))
    return " ".join(visible.split())[:LONGEST_NAME].strip()


def unique_names(names: Sequence[str | None]) -> list[str]:
    """Clean names, with a blank third one as `unnamed_3` and a second `age` as `age_2`."""
    cleaned = [clean_name(name or "") or f"unnamed_{i}" for i, name in enumerate(names, 1)]
    written = set(cleaned)
    unique: dict[str, None] = {}
    for name in cleaned:
        candidate, copy = name, 1
        while candidate in unique or (copy > 1 and candidate in written):
            copy += 1
            candidate = f"{name}_{copy}"
        unique[candidate] = None
    return list(unique)
