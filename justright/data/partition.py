"""Split tables and images alike: the test rows are set aside before any label is read."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors.numpy import load, save

from justright.data.fitting import fit_targets
from justright.data.folder import FORMAT_VERSION, ROW_SPLITS_FILE, TEST_UNITS_FILE, UNITS_FILE
from justright.data.info import DatasetInfo, Splits
from justright.data.splitting import (
    DROPPED,
    TEST,
    TRAIN,
    VALIDATION,
    Division,
    Integers,
    Mask,
    draw_test,
    draw_validation,
    split_warnings,
)
from justright.data.targets import Target, check_varies, unusable_cells
from justright.data.text import is_text, per_distinct_value
from justright.data.wording import counted, quoted
from justright.errors import InvalidInput

FEWEST_ROWS = 10
ID_LENGTH = 24


@dataclass(frozen=True)
class Partition:
    targets: list[Target]  # one of classes, or any number of numbers
    division: Division
    split: Integers
    warnings: list[str]

    @property
    def visible(self) -> Mask:
        return np.isin(self.split, (TRAIN, VALIDATION))

    def digest(self, described: object) -> "hashlib._Hash":
        """The start of a dataset's id, to which the caller adds the values."""
        names, first = [target.name for target in self.targets], self.targets[0]
        heading = (FORMAT_VERSION, described, *names, first.task, first.classes, self.division.by)
        digest = hashlib.sha256(repr(heading).encode() + self.split.astype(np.int8).tobytes())
        digest.update(self.division.units.data)
        return digest

    def write(self, folder: Path) -> None:
        units = self.division.units
        pooled = np.concatenate([units[self.split == part] for part in (TRAIN, VALIDATION)])
        for file, some in ((UNITS_FILE, pooled), (TEST_UNITS_FILE, units[self.split == TEST])):
            (folder / file).write_bytes(save({"units": _renumbered(some)}))
        (folder / ROW_SPLITS_FILE).write_bytes(save({"split": self.split.astype(np.int8)}))

    def describe(self, **about_inputs: Any) -> DatasetInfo:
        train, validation, test = (int((self.split == s).sum()) for s in (TRAIN, VALIDATION, TEST))
        first = self.targets[0]
        values = {each.name: each.values.filter(self.split == TRAIN) for each in self.targets}
        return DatasetInfo(
            rows=train + validation + test,
            task=first.task,
            targets=[target.name for target in self.targets],
            classes=first.classes,
            class_counts=first.class_counts(self.split == TRAIN),
            target_spread=fit_targets(self.targets, values).unit,
            splits=Splits(train=train, validation=validation, test=test),
            split_by=self.division.by,
            units=int(np.count_nonzero(np.bincount(self.division.units[self.visible]))),
            **about_inputs,
        )


def check_enough(name: str, count: int, noun: str, cause: str = "") -> None:
    if count < FEWEST_ROWS:
        raise InvalidInput(
            f"{name} has only {counted(count, noun)}, too few to train, validate and test. "
            f"It needs at least {FEWEST_ROWS}.{cause}"
        )


def partition_rows(
    name: str,
    noun: str,
    division: Division,
    read_targets: Callable[[Mask], list[Target]],
    seed: int,
) -> Partition:
    """`read_targets` is told which rows it may look at."""
    groups, given = division.units, division.fixed
    split = draw_test(groups, seed) if given is None else given.copy()
    targets = read_targets((split != TEST) & (split != DROPPED))

    warnings = [*division.warnings]
    labelled = np.all([target.values.is_not_null().to_numpy() for target in targets], axis=0)
    check_enough(name, int(labelled.sum()), f"labelled {noun}", unusable_cells(targets))
    if not labelled.all():
        split[~labelled] = DROPPED
        gappy = " or ".join(quoted(target.name) for target in targets if target.values.has_nulls())
        warnings.append(
            f"Dropped {counted(int((~labelled).sum()), noun)} whose target {gappy} is blank, "
            f"missing, infinite or wild.{unusable_cells(targets)}"
        )
    pool = split == TRAIN
    if division.by != "time" and pool.any() and not (split == VALIDATION).any():
        chosen = draw_validation(groups[pool], targets[0].strata(pool), seed)
        split[np.flatnonzero(pool)[chosen]] = VALIDATION
        if given is not None:
            warnings.append(f"Your split has no validation {noun}s, so a fifth of train is used.")
    if not ((split == TRAIN).any() and (split == VALIDATION).any()):
        raise InvalidInput(
            f"{name} has too few different labelled {noun}s outside the test split to both "
            f"train and validate. Add {noun}s."
        )
    for target in targets:
        check_varies(target, split == TRAIN, name)
    kept = split != DROPPED
    warnings += split_warnings(groups[kept], split[kept], division.by, noun)
    warnings += [warning for target in targets for warning in target.warnings]
    return Partition(targets, division, split, warnings)


def unsealing_warnings(earlier_id: str, earlier: bytes, later: bytes) -> list[str]:
    """From the row splits of two datasets of one file."""
    before, after = (load(file)["split"] for file in (earlier, later))
    if len(before) != len(after):
        change = "has other rows, so any of its test rows may train or validate here"
    elif moved := int(np.isin(after[before == TEST], (TRAIN, VALIDATION)).sum()):
        change = f"has {counted(moved, 'test row')} among the train and validation rows here"
    else:
        return []
    return [
        f"The first dataset of this file, {earlier_id}, {change}. What you learn from one of the "
        "two can flatter the other's test score, so their test reveals are counted together."
    ]


def _renumbered(units: Integers) -> Integers:
    """From 0 in the order of first appearance, since gaps would tell where the test rows are."""
    places = np.arange(len(units))
    first = np.full(units.max(initial=0) + 1, len(units))
    np.minimum.at(first, units, places)
    return np.cumsum(first[units] == places, dtype=np.int64).take(first[units]) - 1


def hash_columns(digest: "hashlib._Hash", frame: pl.DataFrame) -> None:
    for column in frame:
        values = column.alias("cell")
        if is_text(values):
            texts = values.unique().cast(pl.String).sort()
            places = per_distinct_value(values, lambda distinct: distinct.rank("dense"))
            digest.update(texts.str.join("\0").item().encode())
            digest.update(places.fill_null(0).to_numpy().data)
        else:
            digest.update(values.to_physical().cast(pl.Float64).to_numpy().data)
