"""When two texts are the same, and when a text stands for no value."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from pydantic import BaseModel

# "None" is absent on purpose: it is a real category (no air bags, no symptoms).
MISSING = (
    *("", "?", "-", "--", "---", "–", "—", ".", "..", "...", "…", "\\n"),
    *("na", "n/a", "n.a", "n.a.", "nan", "nat", "null", "<na>", "<null>", "(null)"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"),
    *("#nv", "#n/d", "#wert!", "#valeur!", "#¡valor!", "#¡div/0!"),
)
# Values among categories. Among numbers they are strays, and never a unit, a note or a code.
GAP_WORDS = ("unknown", "missing", "error", "err", "tbd", "pending", "not available")
# The start of a line that is no row. Unlike these, #1, #N/A and #ff0000 are values.
COMMENT = r"^\s*(?:(?:#+|%+|//)\s|##|%%|#\s*$|%\s*$|(?i:@(?:relation|attribute|data)\b))"
LONGEST_NAME = 200
_INVISIBLE = r"[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]"


class CategoryRules(BaseModel, frozen=True):
    """A column's exceptions to how texts become categories."""

    keeps_case: list[str] = []  # in lower case; each spelling of these is its own category
    not_missing: list[str] = []  # marks such as NA that are values here


USUAL_RULES = CategoryRules()


def is_missing(text: pl.Expr) -> pl.Expr:
    return text.is_null() | text.str.to_lowercase().is_in(MISSING)


def _tidy(text: pl.Expr) -> pl.Expr:
    return (
        text.str.normalize("NFC")
        .str.replace_all(_INVISIBLE, "")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars()
        .str.replace(r"^(-?\d+)\.0+$", "${1}")
    )


def tidied(cells: pl.Series) -> pl.Series:
    """Each text as it is shown: unpadded, and with 1.0 as 1."""
    return _per_text(cells, _tidy)


def spellings(cells: pl.Series) -> pl.Series:
    """Tidied, and null if missing."""
    return _per_text(cells, lambda text: pl.when(~is_missing(_tidy(text))).then(_tidy(text)))


def plain_spelling(text: pl.Expr) -> pl.Expr:
    """What is left of a text once padding, letter width and a final period are gone."""
    return _tidy(text.str.normalize("NFKC").str.replace(r"(\w)\.+\s*$", "${1}"))


def keys_of_plain(plain: pl.Expr, rules: CategoryRules) -> pl.Expr:
    folded = plain.str.to_lowercase()
    # A stored key must read as itself, so the lower case of a kept mark is kept too.
    kept = [*rules.not_missing, *map(str.lower, rules.not_missing)]
    key = pl.when(folded.is_in(rules.keeps_case)).then(plain).otherwise(folded)
    return pl.when(~folded.is_in(MISSING) | plain.is_in(kept)).then(key)


def category_keys(cells: pl.Series, rules: CategoryRules = USUAL_RULES) -> pl.Series:
    """One text for all the spellings of a category, and null if missing."""
    return per_distinct_value(cells, lambda texts: _keys(texts, rules))


def coded_keys(cells: pl.Series, rules: CategoryRules) -> pl.Series:
    """The same as Categorical, in a quarter of the room."""
    return per_distinct_value(cells, lambda texts: _keys(texts, rules).cast(own_codes()))


def _keys(texts: pl.Series, rules: CategoryRules) -> pl.Series:
    return evaluate(evaluate(texts, plain_spelling), lambda plain: keys_of_plain(plain, rules))


def is_text(values: pl.Series) -> bool:
    return isinstance(values.dtype, pl.String | pl.Categorical)


def evaluate(cells: pl.Series, formula: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    return cells.to_frame("cell").select(formula(pl.col("cell")).alias("cell")).to_series()


def per_distinct_value(cells: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`convert` gets each text once."""
    cells = cells.alias("cell")
    is_coded = isinstance(cells.dtype, pl.Categorical)
    coded = cells if is_coded else cells.cast(pl.String).cast(own_codes())
    distinct = coded.unique().drop_nulls()
    results = convert(texts := distinct.cast(pl.String))
    if cells.dtype == results.dtype and results.equals(texts):
        return cells
    codes = distinct.to_physical().to_numpy()
    places = np.zeros(codes.max(initial=0) + 1, dtype=np.uint32)
    places[codes] = np.arange(len(codes))
    return results.gather(pl.Series(places).gather(coded.to_physical())).alias("cell")


def own_codes() -> pl.Categorical:
    """A type for one column's texts, which makes them quick to count and to convert."""
    return pl.Categorical(pl.Categories.random())


def _per_text(cells: pl.Series, formula: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    return per_distinct_value(cells, lambda texts: evaluate(texts, formula))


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
