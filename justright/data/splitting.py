"""Assign rows to train, validation and test."""

import math
import re
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from justright.data.numbers import are_whole
from justright.data.text import category_keys
from justright.data.wording import counted, listed, quoted
from justright.errors import InvalidInput

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

TRAIN, VALIDATION, TEST = 0, 1, 2
SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["validation", "valid", "val", "dev"], VALIDATION),
    **dict.fromkeys(["test", "testing"], TEST),
}
ONE_IN = 5  # of all rows are test rows, and of the rest are validation rows
MANY_VALUES = 20


def copy_groups(features: Sequence[pl.Series]) -> Integers:
    """For each row, the index of the first row with the same features. Labels play no part."""
    frame = pl.DataFrame({str(i): values for i, values in enumerate(features)})
    if _repeats_are_natural(features):
        return np.arange(frame.height, dtype=np.int64)
    return hash_groups(frame.hash_rows().to_numpy())


def hash_groups(hashes: NDArray[np.integer]) -> Integers:
    """For each row, the index of the first row with the same hash."""
    own = np.arange(len(hashes), dtype=np.int64)
    if pl.Series(hashes).n_unique() == len(hashes):
        return own
    _, first, inverse, counts = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    # A row that makes up much of the table is a common case, and would unbalance any split.
    is_common = counts[inverse] > max(MANY_VALUES, len(hashes) / 20)
    return np.where(is_common, own, first[inverse])


def _repeats_are_natural(features: Sequence[pl.Series]) -> bool:
    """Whether there are so few possible rows that independent cases must coincide."""
    log_possible = 0.0
    for values in features:
        distinct = values.n_unique()
        log_possible += math.log(distinct)
        is_measured = values.dtype.is_float() and distinct > MANY_VALUES and not are_whole(values)
        if is_measured or log_possible > math.log(4 * len(values)):
            return False
    return True


def draw_test(groups: Integers, seed: int) -> Integers:
    """A split with a fifth of the groups in test, which depends on positions and the seed only."""
    order = np.random.default_rng([seed, TEST]).permutation(len(groups))
    leaders = order[groups[order] == order]
    split = np.full(len(groups), TRAIN, dtype=np.int64)
    split[leaders[: round(len(leaders) / ONE_IN)]] = TEST
    return split[groups]


def draw_validation(groups: Integers, strata: Integers, seed: int) -> Mask:
    """Every fifth group of each stratum. A stratum's only group stays in train."""
    _, first, inverse, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    stratum = strata[first]
    luck = np.random.default_rng([seed, VALIDATION]).random(len(first))
    order = np.lexsort((luck, sizes, stratum))
    chosen = np.zeros(len(first), dtype=np.bool_)
    chosen[order[ONE_IN // 2 :: ONE_IN]] = True
    chosen &= np.bincount(stratum)[stratum] > 1
    return chosen[inverse]


def split_named(name: str) -> int | None:
    """The split that a file or folder is named for, as in `Testing` or `train_set`."""
    words = re.findall(r"[a-z]+", name.casefold().replace("t10k", "test"))
    splits = {SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS}
    return splits.pop() if len(splits) == 1 else None


def given_split(cells: pl.Series, column: str, name: str) -> Integers:
    words = category_keys(cells)
    split = words.replace_strict(SPLIT_WORDS, default=None, return_dtype=pl.Int64)
    if split.has_nulls():
        wrong = words.filter(split.is_null()).fill_null("").unique(maintain_order=True)
        raise InvalidInput(
            f"The split column {quoted(column)} of {name} has {listed(wrong.to_list())} in "
            f"{counted(split.null_count(), 'row')}. Every row must say train, validation or test."
        )
    if not (split == TRAIN).any():
        raise InvalidInput(
            f"The split column {quoted(column)} of {name} has no train rows. "
            "Mark some rows train, or leave split_column out."
        )
    return split.to_numpy().copy()


def split_warnings(groups: Integers, split: Integers, is_given: bool, noun: str) -> list[str]:
    copies = len(groups) - int(np.count_nonzero(np.bincount(groups)))
    if not is_given:
        text = f"Found {counted(copies, noun)} with the same inputs as an earlier one."
        return [f"{text} Copies share a split, so they cannot fake a score."] if copies else []
    warnings = []
    earliest = np.full(groups.max() + 1, TEST)
    np.minimum.at(earliest, groups, split)
    if crossing := np.count_nonzero(split > earliest[groups]):
        warnings.append(
            f"Your split has {counted(int(crossing), f'held-out {noun}')} with a copy in another "
            "split, which can flatter the scores. Remove the copies, or leave the split out."
        )
    if not (split == TEST).any():
        warnings.append("Your split has no test rows, so there will be no test score.")
    return warnings
