"""Make a dataset from an upload: read, split, fit and write."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from justright.data import folder as files
from justright.data.columns import TypedColumn, with_rules_of_rows
from justright.data.copies import copy_groups
from justright.data.division import divide
from justright.data.fitting import fit_preprocessing, fitting_warnings
from justright.data.images.building import build_images
from justright.data.info import Column, DatasetInfo, SplitBy
from justright.data.leaks import leak_warnings
from justright.data.limits import check_limit
from justright.data.partition import ID_LENGTH, Partition, check_enough, partition_rows
from justright.data.reading import Table, open_upload
from justright.data.screening import GUESSES, is_constant, may_be_a_measure
from justright.data.splitting import TEST, TRAIN, VALIDATION, Division, Mask
from justright.data.targets import Target, doubt_about_floats, read_targets
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput
from justright.spec.datasets import DatasetOptions

SPLIT_FILES = {TRAIN: files.TRAIN_FILE, VALIDATION: files.VALIDATION_FILE, TEST: files.TEST_FILE}


def build_dataset(path: Path, name: str, options: DatasetOptions, folder: Path) -> DatasetInfo:
    """Write the dataset's files into the empty `folder`. A refusal writes nothing."""
    with open_upload(path, name, options) as upload:
        if isinstance(upload, Table):
            return _build_table(upload, options, folder)
        if any(options.keep_columns):
            raise InvalidInput(
                f"{upload.name} holds images, and keep_columns is for tables. Leave it out."
            )
        return build_images(upload, options, folder)


def _build_table(table: Table, options: DatasetOptions, folder: Path) -> DatasetInfo:
    if options.image_size:
        raise InvalidInput(f"{table.name} is a table, and image_size is for images. Leave it out.")
    names = _target_names(table, options)
    by, column = _split_column(table, options, names)
    split_name = None if by == "time" else column  # a time is a feature, too
    table = _with_kept_columns(table, options, (*names, split_name))
    check_enough(table.name, table.rows, "row")
    groups = copy_groups([column.values for column in _features(table, names, split_name).values()])
    partition = _partition(table, names, divide(table, by, column, groups), options)
    targets, split, visible = partition.targets, partition.split, partition.visible
    table = _with_sealed_rules(table, _features(table, names, split_name), visible)
    table = _without_constants(table, visible)
    features = _features(table, names, split_name)

    values = {title: column.values for title, column in features.items()}
    frame = pl.DataFrame({**values, **{target.name: target.values for target in targets}})
    parts = {part: frame.filter(pl.Series(split == part)) for part in SPLIT_FILES}
    preprocessing = fit_preprocessing(features, targets, parts[TRAIN].to_dict())
    inputs = len(preprocessing.input_names)
    check_limit(table.name, "network inputs over all rows", inputs * table.rows)

    columns = [_describe(table, title, targets, split_name) for title in table.columns]
    rows = np.flatnonzero(visible)
    info = partition.describe(
        id=_content_hash(frame, partition, columns),
        name=table.name,
        options=options,
        reading=table.reading,
        columns=columns,
        input_shape=[inputs],
        warnings=[
            *(leak for target in targets for leak in leak_warnings(values, target, rows, groups)),
            *partition.warnings,
            *table.warnings(but_about=(*names, split_name)),
            *fitting_warnings(preprocessing),
        ],
    )
    for part, file in SPLIT_FILES.items():
        parts[part].write_parquet(folder / file, compression="lz4", statistics=False)
    (folder / files.PREPROCESSING_FILE).write_bytes(preprocessing.model_dump_json().encode())
    partition.write_units(folder)
    files.write_info(folder, info)
    return info


def _target_names(table: Table, options: DatasetOptions) -> list[str]:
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


def _split_column(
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


def _with_kept_columns(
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


def _features(table: Table, targets: list[str], split: str | None) -> dict[str, TypedColumn]:
    unusable = {*targets, split, *table.ignored}
    features = {name: column for name, column in table.columns.items() if name not in unusable}
    if not features:
        reasons = " ".join(table.warnings(but_about=(*targets, split))[:5])
        raise InvalidInput(
            f"{table.name} has no usable feature column to predict {listed(targets)} from. "
            f"{reasons} Add a column of numbers, categories or dates.".replace("  ", " ")
        )
    return features


def _partition(
    table: Table, names: list[str], division: Division, options: DatasetOptions
) -> Partition:
    task = options.task or (None if options.targets else table.defaults.task)
    read = partial(read_targets, table, names, task)
    partition = partition_rows(table.name, "row", division, read, options.seed)
    if task and not options.task:
        partition.warnings.extend(doubt_about_floats(partition.targets, partition.visible))
    return partition


def _with_sealed_rules(table: Table, features: dict[str, TypedColumn], visible: Mask) -> Table:
    """Decide again which spellings are one category, this time without the test rows."""
    categories = {
        name: with_rules_of_rows(name, column, table.cells[name], visible)
        for name, column in features.items()
        if column.kind == "category"
    }
    return replace(table, columns=table.columns | categories)


def _without_constants(table: Table, visible: Mask) -> Table:
    """Ignore what varies in the test rows only, or those rows would shape the network."""
    rows = pl.Series(visible)
    constant = {
        name: "it has the same value in every train and validation row"
        for name, column in table.columns.items()
        if name not in table.ignored and is_constant(column.values.filter(rows))
    }
    return replace(table, ignored=table.ignored | constant)


def _describe(table: Table, name: str, targets: list[Target], split_name: str | None) -> Column:
    if target := next((target for target in targets if target.name == name), None):
        is_number = target.task == "regression"
        missing = target.values.null_count()
        return Column(name=name, kind="number" if is_number else "category", missing=missing)
    column = table.describe(name)
    return column.model_copy(update={"kind": "ignored"}) if name == split_name else column


def _content_hash(frame: pl.DataFrame, partition: Partition, columns: list[Column]) -> str:
    """Of the values as they were read, so that saving a table another way keeps its id."""
    digest = partition.digest(columns)
    for column in frame:
        values = column.alias("cell")
        if values.dtype == pl.String:
            digest.update(values.fill_null("").str.join("\0").item().encode())
        else:
            digest.update(values.to_physical().cast(pl.Float64).to_numpy().data)
    return digest.hexdigest()[:ID_LENGTH]
