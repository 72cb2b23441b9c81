"""Read numbers as people write them."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice

import polars as pl

from justright.data.text import evaluate, per_distinct_value
from justright.spec.reading import DecimalMark

_GROUPING = {".": ",", ",": "."}
_DECORATION = (
    r"\s*(?:\b[A-Z]{1,2}\$|[\p{Sc}%]|\b(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|zł|Kč)\b"
    r"|\b(?:Rs|kr)\b\.?)\s*"
)
# Before NFKC, which would make a digit of a raised one.
_FOOTNOTE = r"([\d%])\s*(?:[*†‡]+|[⁰¹²³⁴-⁹ᵃ-ᶻ]+[)⁾]?|\[\w{1,2}\]|\(\p{L}{1,2}\))\s*$"
_AS_TEXT = r"""^="(.*)"$|^'(.*)$"""  # how a spreadsheet is told to leave a number alone
_ACCOUNTING_ZERO = r"^\s*(?:\p{Sc}\s*-|-\s*\p{Sc})\s*$"
_UNIT = r"^[^\p{L}]*\d\s*([\p{L}°][\p{L}°/²³.]{0,11})$"
MAGNITUDES = "k, m or b"  # as a unit
_EXPONENTS = {"k": 3, "m": 6, "b": 9}
_NO_UNITS = ("st", "nd", "rd", "th", "am", "pm")


def plain_numbers(text: pl.Expr, decimal: DecimalMark) -> pl.Expr:
    """Null for a cell with more than a sign, digits and the decimal mark."""
    if decimal == ",":
        text = text.str.replace(".", "x", literal=True).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def parse_numbers(cells: pl.Series, decimal: DecimalMark, unit: str = "") -> pl.Series:
    """Float64, with null for anything that is no number. NaN and infinities stay."""
    cells = cells.alias("cell")
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64)
    cells = cells.cast(pl.String)
    numbers = evaluate(cells, lambda text: plain_numbers(text, decimal))
    if numbers.null_count() == cells.null_count():
        return numbers
    # Only the cells that a plain cast refused pay for the patterns.
    refused = (numbers.is_null() & cells.is_not_null()).arg_true()
    spelled = per_distinct_value(
        cells.gather(refused),
        lambda texts: evaluate(texts, lambda text: _spelled_number(text, decimal, unit)),
    )
    return numbers.scatter(refused, spelled)


def finite(numbers: pl.Series) -> pl.Series:
    is_finite = numbers.is_finite()
    return numbers if is_finite.all() else numbers.set(~is_finite.fill_null(True), None)


def are_whole(numbers: pl.Series) -> bool:
    return bool((numbers == numbers.floor()).all())


def decimal_mark_shown(cells: pl.Series) -> DecimalMark | None:
    """The mark that reads more of these cells, or None when they fit both, as 1,234 does."""
    marked = cells.filter(cells.str.contains(r"[.,]\d"))
    if marked.is_empty():
        return None
    point, comma = (parse_numbers(marked, mark).count() for mark in (".", ","))
    return None if point == comma else "." if point > comma else ","


def usual_decimal_mark(columns: Iterable[pl.Series]) -> DecimalMark | None:
    """The mark that most columns show. It settles the columns that show none."""
    texts = islice((cells for cells in columns if cells.dtype == pl.String), 100)
    shown: Counter[DecimalMark | None] = Counter()
    for cells in texts:
        shown[decimal_mark_shown(cells.drop_nulls().head(200))] += 1
        if abs(shown["."] - shown[","]) > 4:
            break
    return None if shown["."] == shown[","] else "." if shown["."] > shown[","] else ","


def shared_unit(cells: pl.Series) -> str:
    """The unit that follows the numbers, as in 12 kg. With several, the numbers do not compare."""
    units = cells.str.strip_chars().str.extract(_UNIT).drop_nulls()
    if 2 * len(units) <= len(cells):
        return ""
    units = units.str.replace(r"(\w{3})s$", "${1}").str.to_lowercase()
    unit = str(units.mode().sort()[0])
    is_spaced = cells.str.contains(r"\d\s+\S").any()
    # 1st, 80s and 2B are labels, unless a space or a wealth of values says otherwise.
    if unit in _NO_UNITS or (cells.n_unique() <= 10 and not is_spaced):
        return ""
    if "k" in units and not is_spaced and units.is_in(list(_EXPONENTS)).all():
        return MAGNITUDES
    return unit if (units == unit).sum() >= 0.95 * len(units) else ""


def currency_signs(cells: pl.Series) -> list[str]:
    """Of the amounts that are not zero, which is the same in any currency."""
    amounts = cells.filter(cells.str.contains("[1-9]"))
    return sorted(amounts.str.extract(r"(\p{Sc})").drop_nulls().unique())


def missing_codes(words: Collection[str]) -> list[float]:
    given = pl.Series(list(words), dtype=pl.String).str.replace(",", ".")
    return given.cast(pl.Float64, strict=False).drop_nulls().to_list()


def without_words(cells: pl.Series, words: Collection[str]) -> pl.Series:
    """With null for each of these words, and for each of these numbers however it is spelled."""
    if not words or cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return cells
    lowered, codes = [word.lower() for word in words], missing_codes(words)

    def are_words(texts: pl.Series) -> pl.Series:
        texts = texts.str.strip_chars().str.to_lowercase()
        # Three decimals may be thousands: 1,000 is not the code 1.
        plain = texts.str.replace(r",(\d\d?)$", ".${1}").cast(pl.Float64, strict=False)
        return texts.is_in(lowered) | plain.is_in(codes)

    is_numeric = cells.dtype.is_numeric()
    is_word = (
        cells.cast(pl.Float64).is_in(codes) if is_numeric else per_distinct_value(cells, are_words)
    )
    return evaluate(cells, lambda cell: pl.when(~is_word.fill_null(False)).then(cell))


def _spelled_number(text: pl.Expr, decimal: DecimalMark, unit: str) -> pl.Expr:
    group = rf"[{_GROUPING[decimal]} '’]"
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    if unit == MAGNITUDES:
        for letter, exponent in _EXPONENTS.items():
            text = text.str.replace(rf"(?i)(\d){letter}\s*$", f"${{1}}e{exponent}")
    elif unit:
        text = text.str.replace(rf"(?i){pl.escape_regex(unit)}s?\s*$", "")
    signed = (
        text.str.replace(_FOOTNOTE, "${1}")
        .str.replace(_AS_TEXT, "${1}${2}")
        .str.normalize("NFKC")
        .str.replace(_ACCOUNTING_ZERO, "0")
        .str.replace_all(_DECORATION, "")
        .str.strip_chars()
        .str.replace_all("[−–]", "-")
        .str.replace(r"^\((.+)\)$|^(.+)-$|^- (.+)$", "-${1}${2}${3}")
    )
    is_number = signed.str.contains(
        rf"^[-+]?(?:{whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?|(?i:inf|infinity))$"
    )
    plain = signed.str.replace_all(group, "").str.replace(",", ".", literal=True)
    return pl.when(is_number).then(plain.cast(pl.Float64, strict=False))
