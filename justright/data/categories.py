"""Decide from a column's cells which of its spellings are one category, and which are none."""

import re

import polars as pl

from justright.data.text import MISSING, CategoryRules, keys_of_plain, plain_spelling
from justright.data.wording import listed, quoted, tallied

FEWEST_TO_BE_COMMON = 3
COMMON_SHARE = 0.1  # of the rows that hold any spelling of the same letters
LONGEST_CODE = 8
_DASHES = ("-", "--", "–", "—")
_REGIONS = {"EMEA", "APAC", "APJ", "LATAM", "EU"}
_ANSWERS = {"yes", "no", "true", "false", "ok", "on", "off"}
_GENOTYPE = re.compile(r"(?:([a-z])\1\W?)+")


def fit_rules(name: str, cells: pl.Series) -> tuple[CategoryRules, list[str]]:
    """The rules that these cells call for, and the warnings that say what they do."""
    counts = (
        cells.alias("text")
        .value_counts(name="rows")
        .drop_nulls()
        .group_by(plain_spelling(pl.col("text").cast(pl.String)))
        .agg(pl.col("rows").sum())
        .filter(pl.col("text") != "")
        .sort("rows", "text", descending=[True, False])
    )
    not_missing = _not_missing(counts)
    folded = _with_keys(counts, CategoryRules(not_missing=not_missing)).drop_nulls()
    rules = CategoryRules(not_missing=not_missing, keeps_case=_keeps_case(folded))
    return rules, exception_warnings(name, rules) + _losses(name, _with_keys(counts, rules))


def _with_keys(counts: pl.DataFrame, rules: CategoryRules) -> pl.DataFrame:
    return counts.with_columns(key=keys_of_plain(pl.col("text"), rules))


def _not_missing(counts: pl.DataFrame) -> list[str]:
    """The usual marks of a missing value that belong with the column's other values."""
    is_mark = pl.col("text").str.to_lowercase().is_in(MISSING)
    others = counts.filter(~is_mark)
    if others.is_empty():
        return []
    return sorted(
        mark
        for mark, rows in counts.filter(is_mark).iter_rows()
        if (mark in _DASHES and _are_signs(others["text"]))
        or (mark.lower() == "na" and _is_one_of_the_codes(mark, rows, others))
    )


def _are_signs(others: pl.Series) -> bool:
    """A plus has its minus, and so has a lone tick."""
    is_tick = len(others) == 1 and len(others[0]) == 1
    return is_tick or others.str.contains(r"^(\++|±|\+/-)$").any()


def _is_one_of_the_codes(mark: str, rows: int, others: pl.DataFrame) -> bool:
    """North America, Namibia or sodium: written like the other values, and about as common."""
    texts = others["text"]
    if mark == "NA" and texts.is_in(_REGIONS).any():
        return True
    shape = "".join("[A-Z]" if letter.isupper() else "[a-z]" for letter in mark)
    is_alike = texts.str.contains(f"^{shape}$") & ~texts.str.to_lowercase().is_in(_ANSWERS)
    return bool(2 * is_alike.sum() > len(texts) and 3 * rows >= others["rows"][-1])


def _keeps_case(folded: pl.DataFrame) -> list[str]:
    """The keys whose spellings are different values, as the genotypes AA, Aa and aa are."""
    distinct = folded["key"].unique()
    if len(distinct) == folded.height:
        return []
    if len(distinct) == 1:
        return sorted(set(distinct) - _ANSWERS)
    rows = pl.col("rows")
    is_common = (rows >= FEWEST_TO_BE_COMMON) & (rows >= COMMON_SHARE * rows.sum())
    groups = (
        folded.filter(pl.col("key").str.len_chars() <= LONGEST_CODE)
        .group_by("key")
        .agg("text", rows.sum(), is_evident=is_common.sum() > 1)
    )
    if not groups["is_evident"].any():
        return []
    codes = groups.filter(
        pl.Series([_is_code(*group) for group in groups.select("key", "text").iter_rows()])
    )
    evident = codes.filter("is_evident")
    # Where case matters in much of a column, it also does in the codes too rare to show it.
    return sorted((codes if 3 * evident["rows"].sum() >= folded["rows"].sum() else evident)["key"])


def _is_code(key: str, spellings: list[str]) -> bool:
    if key in _ANSWERS:
        return False
    if _GENOTYPE.fullmatch(key):
        return True
    ways_to_write_a_word = (key, key.upper(), key.title(), key.capitalize())
    return len(key) <= 4 and any(text not in ways_to_write_a_word for text in spellings)


def exception_warnings(name: str, rules: CategoryRules) -> list[str]:
    warnings = []
    if rules.keeps_case:
        warnings.append(
            f"In column {quoted(name)}, case tells values apart: each spelling of "
            f"{listed(rules.keeps_case)} is its own. If some are the same, spell them alike."
        )
    if rules.not_missing:
        warnings.append(
            f"In column {quoted(name)}, {listed(rules.not_missing)} is read as a value like the "
            "others. If it means missing, leave those cells blank."
        )
    return warnings


def _losses(name: str, counts: pl.DataFrame) -> list[str]:
    where, warnings = f"In column {quoted(name)},", []
    merged = counts.drop_nulls().filter(pl.col("key").is_duplicated()).sort("key", "text")
    if merged.height:
        texts = listed(merged["text"].to_list(), 8)
        warnings.append(f"{where} spellings that differ only by case were merged: {texts}.")
    if missing := dict(counts.filter(pl.col("key").is_null()).drop("key").iter_rows()):
        warnings.append(f"{where} these cells are read as missing: {tallied(missing)}.")
    return warnings
