"""Read numbers as people write them."""

from typing import Literal

import polars as pl

from justright.data.text import evaluate

DecimalMark = Literal[".", ","]

_GROUPING = {".": ",", ",": "."}
_DECORATION = r"\s*(?:R\$|US\$|[\p{Sc}%]|\b(?:USD|EUR|GBP|CHF)\b)\s*"


def parse_numbers(cells: pl.Series, decimal: DecimalMark) -> pl.Series:
    """Float64, with null for anything that is no number. NaN and infinities stay."""
    cells = cells.alias("cell")
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64)
    cells = cells.cast(pl.String)
    if decimal == ",":
        return evaluate(cells, lambda text: _spelled_number(text, ","))
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() == cells.null_count():
        return numbers
    # Only the cells that a plain cast refused pay for the patterns.
    refused = (numbers.is_null() & cells.is_not_null()).arg_true()
    return numbers.scatter(
        refused, evaluate(cells.gather(refused), lambda text: _spelled_number(text, "."))
    )


def finite(numbers: pl.Series) -> pl.Series:
    is_finite = numbers.is_finite()
    return numbers if is_finite.all() else numbers.set(~is_finite.fill_null(True), None)


def are_whole(numbers: pl.Series) -> bool:
    return bool((numbers == numbers.floor()).all())


def decimal_mark_shown(cells: pl.Series) -> DecimalMark | None:
    """The mark that reads more of these cells, or None when they fit both, as 1,234 does."""
    if not cells.str.contains("[.,]").any():
        return None
    point, comma = (parse_numbers(cells, mark).count() for mark in (".", ","))
    return None if point == comma else "." if point > comma else ","


def _spelled_number(text: pl.Expr, decimal: DecimalMark) -> pl.Expr:
    group = rf"[{_GROUPING[decimal]} '’]"
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    signed = (
        text.str.normalize("NFKC")
        .str.replace_all(_DECORATION, "")
        .str.strip_chars()
        .str.replace_all("[−–]", "-")
        .str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
    )
    is_number = signed.str.contains(
        rf"^[-+]?(?:{whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?|(?i:inf|infinity))$"
    )
    plain = signed.str.replace_all(group, "").str.replace(",", ".", literal=True)
    return pl.when(is_number).then(plain.cast(pl.Float64, strict=False))
