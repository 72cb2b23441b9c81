"""Say which columns of a table are the targets, the split column and the features."""

from collections import Counter
from dataclasses import replace

from justright.data.columns import TypedColumn
from justright.data.info import SplitBy
from justright.data.reading import Table
from justright.data.screening import GUESSES, may_be_a_measure
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput
from justright.spec.datasets import DatasetOptions


def target_names(table: Table, options: DatasetOptions) -> list[str]:
    targets = [table.find_column(name) for name in options.targets or table.defaults.targets]
    if not targets:
        raise InvalidInput(
            f"{table.name} needs a target: name the column to predict. {table.column_list()}"
        )
    if repeated := [name for name, times in Counter(targets).items() if times > 1]:
        raise InvalidInput(
            f"Column {quoted(repeated[0])} is named twice as a target. Name it once."
        )
    return targets


def split_column(
    table: Table, options: DatasetOptions, targets: list[str]
) -> tuple[SplitBy, str | None]:
    asked: dict[SplitBy, str | None] = {
        "given": options.split_column,
        "group": options.group_column,
        "time": options.time_column,
    }
    chosen = [(by, table.find_column(name)) for by, name in asked.items() if name]
    if len(chosen) > 1:
        raise InvalidInput(
            f"{table.name} can be split in one way only. "
            "Give one of split_column, group_column and time_column."
        )
    if not chosen:
        own = table.defaults.split_column
        return ("given", own) if own else ("random", None)
    [(by, column)] = chosen
    if column in targets:
        raise InvalidInput(
            f"Column {quoted(column)} cannot be both the target and the split column. "
            "Choose another column for one of them."
        )
    return by, column


def with_kept_columns(
    table: Table, options: DatasetOptions, no_features: tuple[str | None, ...]
) -> Table:
    """Use the columns that the user vouches for, and one that counts up if there is no other."""
    kept = [table.find_column(name) for name in options.keep_columns if name]
    if taken := [name for name in kept if name in no_features]:
        raise InvalidInput(
            f"Column {quoted(taken[0])} is the target or the split column, so it cannot be a "
            "feature. Leave it out of keep_columns."
        )
    ignored = {
        name: reason
        for name, reason in table.ignored.items()
        if not (name in kept and reason in GUESSES)
    }
    if all(name in ignored or name in no_features for name in table.columns):
        ignored = {name: why for name, why in ignored.items() if not may_be_a_measure(name, why)}
    return replace(table, ignored=ignored)


def feature_columns(table: Table, targets: list[str], split: str | None) -> dict[str, TypedColumn]:
    unusable = {*targets, split, *table.ignored}
    features = {name: column for name, column in table.columns.items() if name not in unusable}
    if not features:
        reasons = " ".join(table.warnings(but_about=(*targets, split))[:5])
        raise InvalidInput(
            f"{table.name} has no usable feature column to predict {listed(targets)} from. "
            f"{reasons} Add a column of numbers, categories or dates.".replace("  ", " ")
        )
    return features
