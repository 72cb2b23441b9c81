"""Make a dataset from an upload: read, split, fit and write."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from justright.data import folder as files
from justright.data.columns import TypedColumn, with_rules_of_rows
from justright.data.copies import copy_groups
from justright.data.dependence import dependence_suspicions
from justright.data.division import divide
from justright.data.fitting import fit_preprocessing, fitting_warnings
from justright.data.images.building import build_images
from justright.data.info import Column, DatasetInfo
from justright.data.leaks import leak_suspicions
from justright.data.limits import check_limit
from justright.data.partition import (
    ID_LENGTH,
    Partition,
    check_enough,
    hash_columns,
    partition_rows,
)
from justright.data.profiling import write_sample
from justright.data.reading import Table, open_upload
from justright.data.roles import feature_columns, split_column, target_names, with_kept_columns
from justright.data.screening import is_constant
from justright.data.splitting import TEST, TRAIN, VALIDATION, Division, Integers, Mask
from justright.data.targets import Target, doubt_about_floats, read_targets
from justright.data.threads import in_background
from justright.errors import InvalidInput
from justright.spec.datasets import DatasetOptions
from justright.spec.reading import SpellingOptions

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
    names = target_names(table, options)
    by, column = split_column(table, options, names)
    split_name = None if by == "time" else column  # a time is a feature, too
    table = with_kept_columns(table, options, (*names, split_name))
    check_enough(table.name, table.rows, "row")
    features = feature_columns(table, names, split_name)
    copies = copy_groups([feature.values for feature in features.values()])
    partition = _partition(table, names, divide(table, by, column, copies), options)
    targets, split, visible = partition.targets, partition.split, partition.visible
    table = _without_constants(_with_sealed_rules(table, features, visible), visible)
    features = feature_columns(table, names, split_name)

    values = {title: column.values for title, column in features.items()}
    frame = pl.DataFrame({**values, **{target.name: target.values for target in targets}})
    columns = [_describe(table, title, targets, split_name) for title in table.columns]
    hashing = in_background(partial(_content_hash, frame, partition, columns, options))
    preprocessing = fit_preprocessing(features, targets, _Rows(frame, pl.Series(split == TRAIN)))
    preprocessing.missing = options.missing
    inputs = len(preprocessing.input_names)
    check_limit(table.name, "network inputs over all rows", inputs * table.rows)

    originals = _originals(copies, visible)
    leaks = [leak for target in targets for leak in leak_suspicions(values, target, originals)]
    hints = dependence_suspicions(table, names, originals) if by == "random" else []
    info = partition.describe(
        id=hashing.result(),
        name=table.name,
        options=options,
        split_column=column,
        reading=table.reading,
        columns=columns,
        input_shape=[inputs],
        suspicions=leaks + hints,
        warnings=[
            *(suspicion.warning for suspicion in leaks + hints),
            *partition.warnings,
            *table.warnings(but_about=(*names, split_name)),
            *fitting_warnings(preprocessing),
        ],
    )
    for part, file in SPLIT_FILES.items():
        _write_rows(frame, split == part, folder / file)
    (folder / files.PREPROCESSING_FILE).write_bytes(preprocessing.model_dump_json().encode())
    partition.write(folder)
    write_sample(folder, _as_read(table, targets), visible)
    files.write_info(folder, info)
    return info


@dataclass
class _Rows(dict[str, pl.Series]):
    """Some rows of a frame, copied one column at a time."""

    frame: pl.DataFrame
    chosen: pl.Series

    def __missing__(self, name: str) -> pl.Series:
        return self.frame.get_column(name).filter(self.chosen)


def _write_rows(frame: pl.DataFrame, chosen: Mask, path: Path) -> None:
    """Streamed, so that no split is held beside the table."""
    mask = "\0chosen"  # no column's name
    rows = frame.with_columns(pl.Series(mask, chosen)).lazy().filter(mask).drop(mask)
    # As text, or the file would list the categories of the other splits too.
    rows = rows.with_columns(pl.selectors.categorical().cast(pl.String))
    rows.sink_parquet(path, compression="lz4", statistics=False, row_group_size=2**16)


def _partition(
    table: Table, names: list[str], division: Division, options: DatasetOptions
) -> Partition:
    task = options.task or (None if options.targets else table.defaults.task)
    read = partial(read_targets, table, names, task, options.keep_wild_targets)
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


def _originals(copies: Integers, visible: Mask) -> Integers:
    """One visible row of each set of copies, in the file's order."""
    rows = np.flatnonzero(visible)
    chosen = np.empty(len(copies), dtype=np.int64)
    chosen[copies[rows]] = rows
    return rows.compress(chosen[copies[rows]] == rows)


def _as_read(table: Table, targets: list[Target]) -> list[tuple[pl.Series, pl.Series]]:
    values = {name: column.values for name, column in table.columns.items()}
    values |= {target.name: target.values for target in targets}
    return [(each, table.cells[name]) for name, each in values.items()]


def _describe(table: Table, name: str, targets: list[Target], split_name: str | None) -> Column:
    if target := next((target for target in targets if target.name == name), None):
        is_number = target.task == "regression"
        missing = target.values.null_count()
        return Column(name=name, kind="number" if is_number else "category", missing=missing)
    column = table.describe(name)
    return column.model_copy(update={"kind": "ignored"}) if name == split_name else column


def _content_hash(
    frame: pl.DataFrame, partition: Partition, columns: list[Column], options: DatasetOptions
) -> str:
    """Of the values as they were read, so that saving a table another way keeps its id."""
    overrides = options.model_dump(include=set(SpellingOptions.model_fields), exclude_defaults=True)
    digest = partition.digest((columns, overrides))  # they also decide how new rows are read
    hash_columns(digest, frame)
    return digest.hexdigest()[:ID_LENGTH]
