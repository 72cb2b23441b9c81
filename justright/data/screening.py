"""Find the columns that a model must not learn from. No label is looked at."""

import re

import polars as pl

from justright.data.columns import TypedColumn
from justright.data.numbers import are_whole
from justright.data.splitting import SPLIT_WORDS
from justright.data.text import is_text

FEWEST_TO_JUDGE = 10
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^unnamed[\W_]+\d+$|^__index_level_"
    r"|^(row|s|sl|sr|serial|record|case|obs)?[\W_]*(id|idx|index|no|nr|num|number|names?)\W*$"
    r"|^(customer|client|user|member|person|patient|subject|participant|student|employee|passenger"
    r"|account|order|invoice|transaction|loan|sample)([\W_]*code)?[\W_]*(id|no|nr|number|key)\W*$"
    r"|^(row|#)$)|[a-z]I[dD]$"
)
_WAY_TO_KEEP = "If it is a real feature, give it in keep_columns"
NUMBERS_ROWS = (
    f"it numbers the rows, which can give the target away in a sorted table. {_WAY_TO_KEEP}"
)
IDENTIFIES_ROWS = (
    f"nearly every row has its own value, like an identifier or free text. {_WAY_TO_KEEP}"
)
NAMES_SPLITS = (
    f"it says train, validation or test. To split by it, give it as split_column. {_WAY_TO_KEEP}"
)
GUESSES = (NUMBERS_ROWS, IDENTIFIES_ROWS, NAMES_SPLITS)  # the reasons that a user can overrule
_COUNT_NAME = re.compile(r"(?i)no|num|number")  # also nitric oxide, or how many
_YEAR_NAME = re.compile(r"(?i)year|yr")


def reason_to_ignore(name: str, column: TypedColumn, is_first: bool) -> str | None:
    """The end of the sentence "Column X is ignored because ...", or None for a usable column."""
    if column.kind == "ignored":
        return "it holds lists or bytes. Give each value a column of its own to use it"
    values = column.values.drop_nulls()
    if values.is_empty():
        return "it is empty"
    if column.kind == "category" and _names_splits(values):
        return NAMES_SPLITS
    if is_constant(column.values):
        return "it has the same value in every row"
    if len(values) < FEWEST_TO_JUDGE or column.kind == "date":
        return None
    if column.kind == "number" and _counts_rows(name, values, is_first):
        return NUMBERS_ROWS
    if _is_identifier(name, values):
        return IDENTIFIES_ROWS
    return None


def may_be_a_measure(name: str, reason: str) -> bool:
    """Whether a column is ignored for counting up, though its name does not say it is an index."""
    return reason == NUMBERS_ROWS and not ID_NAME.search(name)


def is_constant(values: pl.Series) -> bool:
    """A value that is only sometimes missing is not constant: its absence may tell something."""
    if values.has_nulls():
        return values.count() == 0
    return len(values) > 1 and values[0] == values[-1] and values.min() == values.max()


def _names_splits(values: pl.Series) -> bool:
    if values[0] not in SPLIT_WORDS or not values.is_in(list(SPLIT_WORDS)).all():
        return False
    splits = {SPLIT_WORDS[word] for word in values.unique()}
    return len(splits) > 1 and SPLIT_WORDS["train"] in splits


def _counts_rows(name: str, values: pl.Series, is_first: bool) -> bool:
    values = values if values[0] < values[-1] else values.reverse()
    is_placed_as_index = is_first and (name == "column_1" or ID_NAME.search(name))
    if not (values[0] in (0, 1) or is_placed_as_index) or _YEAR_NAME.search(name):
        return False
    # Rows that were filtered out after the numbering leave gaps.
    if not (len(values) - 1 <= values[-1] - values[0] <= 1.25 * len(values)):
        return False
    return bool((values.diff() > 0).all()) and are_whole(values)


def _is_identifier(name: str, values: pl.Series) -> bool:
    if ID_NAME.search(name) and (is_text(values) or are_whole(values)):
        if _COUNT_NAME.fullmatch(name) and values.unique_counts().n_unique() > 1:
            return values.n_unique() > 0.98 * len(values)
        # Under half, so that a table whose rows each come twice still loses its identifier.
        distinct = values.n_unique()
        return distinct == len(values) or distinct > max(2 * FEWEST_TO_JUDGE, 0.4 * len(values))
    return is_text(values) and values.n_unique() > 0.9 * len(values)
