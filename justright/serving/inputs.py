"""Rows that are ready for a model, and how many there may be."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from justright.data.archives import ZIP_MAGIC, Archive, refusing_damage
from justright.errors import InvalidInput, TooLarge

MOST_ROWS = 1_000_000
MOST_VALUES = 200_000_000  # cells of a table, or pixel values at the model's size


@dataclass(frozen=True)
class ModelInputs:
    rows: int
    # A stretch at a time, since one-hot inputs may be a hundred times the size of their table.
    x: Callable[[slice], NDArray[Any]]
    warnings: list[str]
    files: Sequence[str] = ()  # each image's name in a zip


def check_count(name: str, rows: int, values_per_row: int) -> None:
    if not rows:
        raise InvalidInput(f"{name} has nothing to predict from. Send at least one row or image.")
    if rows > (most := min(MOST_ROWS, MOST_VALUES // values_per_row)):
        raise TooLarge(
            f"{name} has {rows:,} rows, and this model takes {most:,} at a time. Send it in parts."
        )


@contextmanager
def open_zip(path: Path, name: str) -> Iterator[Archive | None]:
    """None if the file is no zip."""
    with path.open("rb") as stream, refusing_damage(name):
        yield Archive(stream, name) if stream.read(len(ZIP_MAGIC)) == ZIP_MAGIC else None
