"""Assign rows to train, validation and test."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from justright.data.info import SplitBy
from justright.data.text import category_keys
from justright.data.wording import counted, listed, quoted
from justright.errors import InvalidInput

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

DROPPED, TRAIN, VALIDATION, TEST = -1, 0, 1, 2
SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["validation", "valid", "val", "dev"], VALIDATION),
    **dict.fromkeys(["test", "testing"], TEST),
}
ONE_IN = 5  # of all rows are test rows, and of the rest are validation rows


@dataclass(frozen=True)
class Division:
    """What is settled about a split before anything is drawn."""

    by: SplitBy
    units: Integers  # for each row, the first that is a copy of it or in its group
    fixed: Integers | None = None  # the split, where no chance decides it
    warnings: list[str] = field(default_factory=list)


def draw_test(groups: Integers, seed: int) -> Integers:
    """A split with a fifth of the groups in test, which depends on positions and the seed only."""
    order = np.random.default_rng([seed, TEST]).permutation(len(groups))
    leaders = order[groups[order] == order]
    split = np.full(len(groups), TRAIN, dtype=np.int64)
    split[leaders[: round(len(leaders) / ONE_IN)]] = TEST
    return split[groups]


def draw_validation(groups: Integers, strata: Integers, seed: int) -> Mask:
    """Every fifth group of each stratum. A stratum's only group stays in train."""
    sizes = np.bincount(groups)
    first = np.full(len(sizes), len(groups))
    np.minimum.at(first, groups, np.arange(len(groups)))
    present = np.flatnonzero(sizes)
    stratum, sizes = strata[first[present]], sizes[present]
    # By stratum, size and luck. Two plain sorts take a third of the time of np.lexsort.
    order = np.argsort(np.random.default_rng([seed, VALIDATION]).random(len(present)))
    rank = stratum * (sizes.max() + 1) + sizes
    order = order[np.argsort(rank.astype(np.min_scalar_type(rank.max()))[order], kind="stable")]
    chosen = np.zeros(len(present), dtype=np.bool_)
    chosen[order[ONE_IN // 2 :: ONE_IN]] = True
    chosen &= np.bincount(stratum)[stratum] > 1
    if not chosen.any():  # so few groups that each has a stratum of its own
        chosen[order[ONE_IN // 2 :: ONE_IN]] = True
    by_group = np.zeros(len(first), dtype=np.bool_)
    by_group[present] = chosen
    return by_group[groups]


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


def split_warnings(groups: Integers, split: Integers, by: SplitBy, noun: str) -> list[str]:
    if by == "group":
        return []
    copies = len(groups) - int(np.count_nonzero(np.bincount(groups)))
    if by == "random":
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
