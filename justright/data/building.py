"""Make a dataset from an upload: read, split, fit and write."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from justright.data import folder as files
from justright.data import splitting
from justright.data.columns import TypedColumn
from justright.data.fitting import fit_preprocessing, fitting_warnings
from justright.data.info import Column, DatasetInfo, Splits
from justright.data.leaks import leak_warnings
from justright.data.limits import check_limit
from justright.data.reading import Table, read_table
from justright.data.screening import is_constant
from justright.data.splitting import TEST, TRAIN, VALIDATION, Integers, Mask
from justright.data.targets import Target, check_varies, read_target
from justright.data.wording import counted, quoted
from justright.errors import InvalidInput
from justright.spec.datasets import DatasetOptions

FEWEST_ROWS = 10
DROPPED = -1
SPLIT_FILES = {TRAIN: files.TRAIN_FILE, VALIDATION: files.VALIDATION_FILE, TEST: files.TEST_FILE}


def build_dataset(path: Path, name: str, options: DatasetOptions, folder: Path) -> DatasetInfo:
    """Write the dataset's files into the empty `folder`. A refusal writes nothing."""
    table = read_table(path, name)
    target_name, split_name = _named_columns(table, options)
    _check_rows(table, table.rows, "row")
    target, split, split_warnings = _split(table, target_name, split_name, options)
    visible = (split == TRAIN) | (split == VALIDATION)
    table = _without_constants(table, visible)
    features = _features(table, target_name, split_name)

    values = {title: column.values for title, column in features.items()}
    frame = pl.DataFrame({**values, target.name: target.values})
    parts = {part: frame.filter(pl.Series(split == part)) for part in SPLIT_FILES}
    preprocessing = fit_preprocessing(features, target, parts[TRAIN].to_dict())
    inputs = len(preprocessing.input_names)
    check_limit(table.name, "network inputs over all rows", inputs * table.rows)

    columns = [_describe(table, title, target, split_name) for title in table.columns]
    info = DatasetInfo(
        id=_content_hash(frame, split, columns, target),
        name=table.name,
        rows=sum(part.height for part in parts.values()),
        columns=columns,
        task=target.task,
        targets=[target.name],
        classes=target.classes,
        splits=Splits(
            train=parts[TRAIN].height, validation=parts[VALIDATION].height, test=parts[TEST].height
        ),
        input_shape=[inputs],
        warnings=[
            *leak_warnings(values, target, np.flatnonzero(visible)),
            *split_warnings,
            *target.warnings,
            *table.warnings(but_about=(target_name, split_name)),
            *fitting_warnings(preprocessing),
        ],
    )
    for part, file in SPLIT_FILES.items():
        parts[part].write_parquet(folder / file, compression="lz4", statistics=False)
    (folder / files.PREPROCESSING_FILE).write_bytes(preprocessing.model_dump_json().encode())
    files.write_info(folder, info)
    return info


def _named_columns(table: Table, options: DatasetOptions) -> tuple[str, str | None]:
    if not options.target:
        raise InvalidInput(
            f"{table.name} needs a target: name the column to predict. {table.column_list()}"
        )
    target = table.find_column(options.target)
    split = table.find_column(options.split_column) if options.split_column else None
    if split == target:
        raise InvalidInput(
            f"Column {quoted(target)} cannot be both the target and the split column. "
            "Choose another column for one of them."
        )
    if split and table.columns[split].kind == "ignored":
        raise InvalidInput(
            f"The split column {quoted(split)} of {table.name} holds lists or bytes. "
            "Every row must say train, validation or test."
        )
    return target, split


def _check_rows(table: Table, count: int, noun: str) -> None:
    if count < FEWEST_ROWS:
        raise InvalidInput(
            f"{table.name} has only {counted(count, noun)}, too few to train, validate and test. "
            f"It needs at least {FEWEST_ROWS}."
        )


def _features(table: Table, target: str, split: str | None) -> dict[str, TypedColumn]:
    unusable = {target, split, *table.ignored}
    features = {name: column for name, column in table.columns.items() if name not in unusable}
    if not features:
        reasons = " ".join(table.warnings(but_about=(target, split))[:5])
        raise InvalidInput(
            f"{table.name} has no usable feature column to predict {quoted(target)} from. "
            f"{reasons} Add a column of numbers, categories or dates.".replace("  ", " ")
        )
    return features


def _split(
    table: Table, target_name: str, split_name: str | None, options: DatasetOptions
) -> tuple[Target, Integers, list[str]]:
    """The test rows are set aside first, and only then is any label read."""
    features = _features(table, target_name, split_name)
    groups = splitting.copy_groups([column.values for column in features.values()])
    if split_name:
        split = splitting.given_split(table.cells[split_name], split_name, table.name)
    else:
        split = splitting.draw_test(groups, options.seed)
    target = read_target(table, target_name, options.task, visible=split != TEST)

    warnings = []
    labelled = target.values.is_not_null().to_numpy()
    _check_rows(table, int(labelled.sum()), "labelled row")
    if not labelled.all():
        split[~labelled] = DROPPED
        warnings.append(
            f"Dropped {counted(int((~labelled).sum()), 'row')} whose target "
            f"{quoted(target_name)} is blank, missing or infinite."
        )
    if not (split == VALIDATION).any() and (pool := split == TRAIN).any():
        chosen = splitting.draw_validation(groups[pool], target.strata(pool), options.seed)
        split[np.flatnonzero(pool)[chosen]] = VALIDATION
        if split_name:
            warnings.append("Your split has no validation rows, so a fifth of train is used.")
    if not ((split == TRAIN).any() and (split == VALIDATION).any()):
        raise InvalidInput(
            f"{table.name} has too few different labelled rows outside the test split to both "
            "train and validate. Add rows."
        )
    check_varies(target, split == TRAIN, table.name)
    warnings += splitting.split_warnings(groups[labelled], split[labelled], bool(split_name))
    return target, split, warnings


def _without_constants(table: Table, visible: Mask) -> Table:
    """Ignore what varies in the test rows only, or those rows would shape the network."""
    rows = pl.Series(visible)
    constant = {
        name: "it has the same value in every train and validation row"
        for name, column in table.columns.items()
        if name not in table.ignored and is_constant(column.values.filter(rows))
    }
    return replace(table, ignored=table.ignored | constant)


def _describe(table: Table, name: str, target: Target, split_name: str | None) -> Column:
    if name == target.name:
        is_number = target.task == "regression"
        missing = target.values.null_count()
        return Column(name=name, kind="number" if is_number else "category", missing=missing)
    column = table.describe(name)
    return column.model_copy(update={"kind": "ignored"}) if name == split_name else column


def _content_hash(
    frame: pl.DataFrame, split: Integers, columns: list[Column], target: Target
) -> str:
    """Of the values as they were read, so that saving a table another way keeps its id."""
    described = (files.FORMAT_VERSION, columns, target.name, target.task, target.classes)
    digest = hashlib.sha256(repr(described).encode() + split.tobytes())
    for column in frame:
        values = column.alias("cell")
        if values.dtype == pl.String:
            digest.update(values.fill_null("").str.join("\0").item().encode())
        else:
            digest.update(values.to_physical().cast(pl.Float64).to_numpy().data)
    return digest.hexdigest()[:24]
