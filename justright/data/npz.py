"""Read NumPy's npz: images, or a table of numbers. Nothing is ever unpickled."""

import math
import re
from dataclasses import dataclass
from tokenize import TokenError

import polars as pl
from numpy.lib import format as npy

from justright.data.archives import Archive, refusing_damage
from justright.data.images.arrays import collect_arrays
from justright.data.images.collection import ImageCollection
from justright.data.labelled_arrays import Array, LabelledArrays, Role, as_series, join_splits
from justright.data.layout import RawTable
from justright.data.limits import check_limit, check_shape
from justright.data.splitting import TRAIN, split_named
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput
from justright.spec.datasets import DatasetOptions
from justright.spec.reading import Reading

NPZ = Reading(format="npz")
_KINDS = {"x": "x", "images": "x", "y": "y", "labels": "y"}
_SPLIT_COLUMN = "split"


@dataclass(frozen=True)
class ArrayTable:
    raw: RawTable
    options: DatasetOptions


def holds_arrays(archive: Archive) -> bool:
    return any(file.endswith(".npy") for file in archive.files)


def read_npz(archive: Archive) -> ArrayTable | ImageCollection:
    files: dict[Role, str] = {}
    for file in archive.files:
        if (role := _role(file)) and files.setdefault(role, file) != file:
            raise InvalidInput(
                f"{archive.name} holds both {listed([_key(files[role]), _key(file)])}, which mean "
                "the same. Keep one of them."
            )
    unused = [_key(file) for file in archive.files if file not in files.values()]
    if not files:
        raise InvalidInput(
            f"{archive.name} holds {listed(unused)}. Name the arrays x and y, or x_train, "
            "y_train, x_test and y_test, as in numpy.savez(file, x=inputs, y=labels)."
        )
    arrays = join_splits(
        archive.name,
        {role: _key(file) for role, file in files.items()},
        {role: _read_array(archive, file, role) for role, file in files.items()},
    )
    warnings = [f"These arrays are not used: {listed(unused)}."] if unused else []
    if arrays.x.ndim <= 2:
        return _as_table(archive.name, arrays, warnings)
    return collect_arrays(archive.name, arrays, warnings)


def read_inputs(archive: Archive) -> Array:
    """The one array to predict from. It needs no labels beside it."""
    named = [file for file in archive.files if (role := _role(file)) and role[1] == "x"]
    if len(files := named or archive.files) != 1:
        raise InvalidInput(
            f"{archive.name} holds {listed([_key(file) for file in files])}, and a prediction "
            "takes one array. Save it alone, as in numpy.savez(file, x=inputs)."
        )
    x = _read_array(archive, files[0], (TRAIN, "x"))
    if x.ndim == 0 or x.size == 0:
        raise InvalidInput(f"{quoted(_key(files[0]))} in {archive.name} is empty. Export it again.")
    return x


def numbered_columns(x: Array, name: str) -> dict[str, pl.Series]:
    x = x.reshape(len(x), -1)
    check_shape(name, *x.shape)
    return {f"x{i}": as_series(column) for i, column in enumerate(x.T, 1)}


def _key(file: str) -> str:
    return file.rpartition("/")[2].removesuffix(".npy")


def _role(file: str) -> Role | None:
    words = re.split(r"[_\- ]", _key(file).casefold())
    kinds = [_KINDS[word] for word in words if word in _KINDS]
    split = TRAIN if len(words) == 1 else split_named(_key(file))
    if not file.endswith(".npy") or len(words) > 2 or not kinds or split is None:
        return None
    return split, kinds[0]


def _read_array(archive: Archive, file: str, role: Role) -> Array:
    subject = f"{quoted(_key(file))} in {archive.name}"
    with archive.open(file) as stream, refusing_damage(subject, ValueError, TokenError):
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.hasobject:
            raise InvalidInput(
                f"{subject} holds pickled Python objects, which are never loaded. Save it as "
                "numbers or text, for example with .astype(float) or .astype(str)."
            )
        if dtype.kind not in ("biuf" if role[1] == "x" else "biufSU"):
            raise InvalidInput(f"{subject} holds values of type {dtype}. Save it as plain numbers.")
        # NumPy allocates whatever the header claims.
        size = math.prod(shape) * max(dtype.itemsize, 1)
        check_limit(subject, "unpacked bytes", size)
        if size > archive.size(file):
            raise EOFError
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)


def _as_table(name: str, arrays: LabelledArrays, warnings: list[str]) -> ArrayTable:
    columns = numbered_columns(arrays.x, name) | arrays.labels
    if arrays.split is not None:
        columns[_SPLIT_COLUMN] = pl.Series(["train", "validation", "test"]).gather(arrays.split)
    split_column = _SPLIT_COLUMN if _SPLIT_COLUMN in columns else None
    options = DatasetOptions(target=[*arrays.labels], task=arrays.task, split_column=split_column)
    return ArrayTable(RawTable(columns, warnings, NPZ), options)
