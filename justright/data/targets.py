"""Decide the task, the classes and the scale of the target. Test rows have no say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from justright.data.categories import exception_warnings
from justright.data.columns import TypedColumn
from justright.data.extremes import without_extremes
from justright.data.numbers import are_whole, finite, parse_numbers
from justright.data.preprocessing import Floats, positions
from justright.data.reading import Table
from justright.data.splitting import Integers, Mask
from justright.data.text import USUAL_RULES, CategoryRules, category_keys, tidied
from justright.data.wording import counted, listed, quoted, tallied
from justright.errors import InvalidInput
from justright.spec.datasets import Task

MOST_CLASSES = 1000
FEW_CLASSES = 10
RARE_CLASS_ROWS = 5
REGRESSION_STRATA = 10
_CLASS_NAME = re.compile(r"(?i)(^|[\W_])(class|category|species|code|id)$|class_?id$")


@dataclass(frozen=True)
class Target:
    name: str
    task: Task
    values: pl.Series  # of every row: class keys or numbers; null where unusable
    classes: list[str]
    warnings: list[str]
    class_keys: list[str] = field(default_factory=list)
    rules: CategoryRules = USUAL_RULES
    unusable: dict[str, int] = field(default_factory=dict)  # rows of each text that is no target

    def class_indices(self, rows: Mask) -> Integers:
        """-1 for a label that only test rows have."""
        return positions(self.values.filter(rows), self.class_keys)

    def class_counts(self, train: Mask) -> list[int]:
        if not self.classes:
            return []
        return list(map(int, np.bincount(self.class_indices(train), minlength=len(self.classes))))

    def strata(self, rows: Mask) -> Integers:
        values = self.values.filter(rows)
        if self.task == "classification":
            return positions(values, sorted(self.class_keys))
        bins = min(REGRESSION_STRATA, max(len(values) // 10, 1))
        return ((values.rank("min").cast(pl.Int64) - 1) * bins // len(values)).to_numpy()


def read_targets(
    table: Table, names: Sequence[str], task: Task | None, keep_wild: bool, visible: Mask
) -> list[Target]:
    if len(names) == 1:
        way_out = "Set task to classification, or choose another column."
        return [_read_target(table, names[0], task, keep_wild, visible, way_out)]
    if task == "classification":
        raise InvalidInput(
            f"{table.name} has the targets {listed(names)}, and classification takes one. "
            "Name one target, or set task to regression."
        )
    way_out = "Several targets must all be numbers: leave it out, or make it the only target."
    return [_read_target(table, name, "regression", keep_wild, visible, way_out) for name in names]


def _subject(name: str, upload: str) -> str:
    return f"The target {quoted(name)} of {upload}"


def _read_target(
    table: Table, name: str, task: Task | None, keep_wild: bool, visible: Mask, way_out_of_text: str
) -> Target:
    cells = table.cells[name]
    subject = _subject(name, table.name)
    seen = table.typed_from(name, visible)
    if seen.values.count() == 0:
        marks = listed(tidied(cells.filter(visible)).drop_nulls().unique().sort().to_list())
        held = f", but for {marks}, read as missing" if marks else ""
        raise InvalidInput(f"{subject} is empty{held}. Fill it in, or choose another column.")
    if seen.kind == "ignored" or (seen.kind == "date" and task != "classification"):
        held = "dates" if seen.kind == "date" else "lists or bytes"
        raise InvalidInput(f"{subject} holds {held}. Choose a column of labels or numbers.")

    warnings: list[str] = []
    if task is None:
        task, warnings = _choose_task(name, seen)
    if task == "regression":
        if seen.kind != "number":
            examples = listed(seen.values.drop_nulls().unique(maintain_order=True).to_list(), 3)
            raise InvalidInput(
                f"{subject} holds text ({examples}), and regression needs numbers. "
                f"{way_out_of_text}"
            )
        numbers = finite(parse_numbers(cells, seen.decimal, seen.unit))
        values, extremes = without_extremes(subject, numbers, visible, keep_wild)
        target = Target(name, task, values, [], extremes + seen.warnings)
    else:
        target = _read_classes(table, name, seen, visible)
    unusable = tidied(cells.filter(target.values.is_null())).fill_null("").value_counts()
    return replace(target, warnings=warnings + target.warnings, unusable=dict(unusable.iter_rows()))


def _read_classes(table: Table, name: str, seen: TypedColumn, visible: Mask) -> Target:
    cells = table.cells[name]
    labels = tidied(cells)
    if seen.kind == "number":
        labels = labels.set(parse_numbers(cells, seen.decimal).is_infinite().fill_null(False), None)
    target = class_target(name, labels, category_keys(labels, seen.rules), visible, table.name)
    exceptions = exception_warnings(name, seen.rules)
    return replace(target, rules=seen.rules, warnings=exceptions + target.warnings)


def unusable_cells(targets: Sequence[Target]) -> str:
    """Sentences to follow a message about rows without a target, each after a space."""
    return "".join(
        f" Not usable in {quoted(target.name)}: {tallied(target.unusable)}."
        for target in targets
        if target.unusable
    )


def check_varies(target: Target, train: Mask, table_name: str) -> None:
    values = target.values.filter(train)
    if values.n_unique() > 1:
        return
    subject = _subject(target.name, table_name)
    if target.task == "regression":
        raise InvalidInput(
            f"{subject} is constant: it is {values[0]:g} in every training row, so there is "
            "nothing to learn. Choose another column."
        )
    raise InvalidInput(
        f"{subject} has only one class: it is constant, {quoted(values[0])} in every training "
        f"row.{unusable_cells([target])} Add rows of a second class, or choose another column."
    )


def doubt_about_floats(targets: Sequence[Target], visible: Mask) -> list[str]:
    """For labels that are regression only because their array holds floats."""
    if len(targets) > 1 or targets[0].task == "classification":
        return []
    values = targets[0].values.filter(visible)
    if not are_whole(values) or values.n_unique() > FEW_CLASSES:
        return []
    return [
        f"The labels are floats, so the task is regression, but they hold only {values.n_unique()} "
        "whole numbers. Set task to classification if those are classes."
    ]


def _choose_task(name: str, seen: TypedColumn) -> tuple[Task, list[str]]:
    if seen.kind != "number":
        return "classification", []
    values = seen.values.drop_nulls()
    if not are_whole(values):
        return "regression", []
    distinct, counts = np.unique(values.to_numpy(), return_counts=True)
    if len(distinct) <= 2:
        return "classification", []
    are_few = len(distinct) <= min(FEW_CLASSES, len(values) / 3)
    # Class codes run from 0 or 1 without gaps and are about equally common. Counts taper off.
    are_codes = (
        distinct[0] in (0, 1)
        and distinct[-1] - distinct[0] + 1 == len(distinct) <= 50
        and counts.min() >= max(RARE_CLASS_ROWS, counts.max() / 3)
    )
    could_be_classes = len(distinct) <= min(MOST_CLASSES, len(values) / 2)
    is_named_so = could_be_classes and _CLASS_NAME.search(name)
    task: Task = "classification" if are_few or are_codes or is_named_so else "regression"
    if task == "regression" and len(distinct) > 100 and not _may_be_codes(distinct, counts):
        return task, []
    other = "regression" if task == "classification" else "classification"
    return task, [
        f"The target {quoted(name)} holds {len(distinct)} different whole numbers, so the task "
        f"is {task}. Set task to {other} to change that."
    ]


def _may_be_codes(distinct: Floats, counts: Integers) -> bool:
    """Whether many whole numbers fill the range from 0 or 1, or recur about equally often."""
    fill_a_range = 0 <= distinct[0] <= 5 and distinct[-1] <= 1.25 * len(distinct)
    recur_evenly = counts.mean() >= 3 and counts.var() <= 1.5 * counts.mean()
    return bool(counts.mean() >= 1.5 and (fill_a_range or recur_evenly))


def class_target(
    name: str, labels: pl.Series, keys: pl.Series, visible: Mask, upload: str
) -> Target:
    """Labels with one key are one class, which goes by its most common spelling."""
    rows = keys.filter(visible).count()
    classes = (
        pl.DataFrame({"key": keys, "label": labels})
        .filter(pl.Series(visible))
        .drop_nulls()
        .group_by("key", "label")
        .len()
        .sort("len", "label", descending=[True, False])
        .group_by("key")
        .agg(pl.col("label").first(), rows=pl.col("len").sum(), spellings=pl.len())
        .sort(pl.col("key").cast(pl.Float64, strict=False), "key", nulls_last=True)
    )
    if classes.height > min(MOST_CLASSES, max(FEW_CLASSES, rows / 2)):
        raise InvalidInput(
            f"{_subject(name, upload)} has {classes.height:,} different values in "
            f"{counted(rows, 'non-test row')}, too many to be classes. "
            "Choose other labels or, if these are numbers, set task to regression."
        )
    warnings = []
    if merged := classes.filter(pl.col("spellings") > 1).get_column("label").to_list():
        warnings.append(
            f"Labels that differ only by case or a final period are one class: {listed(merged)}."
        )
    if rare := classes.filter(pl.col("rows") < RARE_CLASS_ROWS).get_column("label").to_list():
        warnings.append(
            f"These classes are rare, with fewer than {RARE_CLASS_ROWS} rows to learn from: "
            f"{listed(rare)}. Their scores mean little. Add rows, or merge or correct the labels."
        )
    names, class_keys = (classes.get_column(column).to_list() for column in ("label", "key"))
    return Target(name, "classification", keys, names, warnings, class_keys)
