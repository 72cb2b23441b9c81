"""Inputs and labels that come as arrays, as in npz and IDX files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from justright.data.limits import check_limit, check_shape
from justright.data.splitting import TRAIN, Integers
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput
from justright.spec.datasets import Task

Array = NDArray[Any]
Role = tuple[int, str]  # a split, and "x" or "y"


@dataclass(frozen=True)
class LabelledArrays:
    x: Array
    labels: dict[str, pl.Series]
    task: Task  # unless the user names one
    split: Integers | None


def join_splits(
    upload: str, names: Mapping[Role, str], arrays: Mapping[Role, Array]
) -> LabelledArrays:
    """Put the splits end to end, once they agree. `names` says what the user calls each array."""
    splits = sorted({split for split, _ in arrays})
    for split in {TRAIN, *splits}:
        if (split, "x") not in arrays or (split, "y") not in arrays:
            raise InvalidInput(
                f"{upload} holds {listed(list(names.values()), 8)}, so a part is missing. "
                "It needs training inputs and their labels, and the same pair for any other split."
            )
    for (split, kind), array in arrays.items():
        subject = f"{quoted(names[split, kind])} in {upload} has the shape {array.shape}"
        x, train = arrays[split, "x"], arrays[TRAIN, kind]
        if array.ndim == 0 or array.shape[:1] != x.shape[:1]:
            raise InvalidInput(
                f"{subject}, and {quoted(names[split, 'x'])} has {x.shape}. "
                "Give one label for each input, along the first axis."
            )
        if array.shape[1:] != train.shape[1:]:
            raise InvalidInput(
                f"{subject}, and {quoted(names[TRAIN, kind])} has {train.shape}. "
                "Give every split the same shape after the first axis."
            )
    counts = [len(arrays[split, "x"]) for split in splits]
    check_limit(upload, "rows", sum(counts))
    if not counts[0] or 0 in arrays[TRAIN, "x"].shape:
        raise InvalidInput(f"{quoted(names[TRAIN, 'x'])} in {upload} is empty. Export it again.")
    x, y = (np.concatenate([arrays[split, kind] for split in splits]) for kind in "xy")
    labels, task = _labels(y, f"{quoted(names[TRAIN, 'y'])} in {upload}")
    is_split = sum(counts) > counts[0]
    return LabelledArrays(x, labels, task, np.repeat(splits, counts) if is_split else None)


def _labels(y: Array, subject: str) -> tuple[dict[str, pl.Series], Task]:
    if y.ndim > 2 or y.size == 0:
        raise InvalidInput(
            f"{subject} has the shape {y.shape}. Give one label, or one row of numbers, "
            "for each input."
        )
    y = y.reshape(len(y), -1)
    check_shape(subject, *y.shape)
    if y.dtype.kind == "S":
        y = np.strings.decode(y, errors="replace")
    if y.shape[1] == 1:
        return {"y": as_series(y[:, 0])}, "regression" if y.dtype.kind == "f" else "classification"
    if y.dtype.kind != "U" and ((y == 0) | (y == 1)).all() and (y.sum(axis=1) == 1).all():
        return {"y": as_series(y.argmax(axis=1))}, "classification"
    return {f"y{i}": as_series(column) for i, column in enumerate(y.T, 1)}, "regression"


def as_series(values: Array) -> pl.Series:
    """Polars takes neither the other byte order nor extended floats."""
    native = {"f": np.float64, "i": np.int64, "u": np.uint64, "b": np.int64}.get(values.dtype.kind)
    return pl.Series(values.astype(native) if native else values.tolist())
