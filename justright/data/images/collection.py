"""Labelled images from any kind of upload, before they are split and given one size."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b

import polars as pl

from justright.data.images.decoding import Pixels, Shape
from justright.data.images.preprocessing import ValueRange
from justright.data.splitting import Integers, Mask
from justright.data.wording import counted, listed
from justright.spec.datasets import Task

MOST_NAMED = 20


@dataclass(frozen=True)
class ImageCollection:
    name: str
    labels: dict[str, pl.Series]
    task: Task  # unless the user names one
    split: Integers | None  # the user's own
    sizes: Integers  # (n, 2): height and width, upright
    in_colour: Mask
    fingerprints: Integers  # equal for exact copies
    # From the stored shape and the train rows to (n, c, h, w), and the range that became 0 to 255.
    render: Callable[[Shape, Mask], tuple[Pixels, ValueRange | None]]
    warnings: list[str]
    labels_are_folders: bool = False

    @property
    def rows(self) -> int:
        return len(self.sizes)


def fingerprint(pixels: bytes) -> int:
    return int.from_bytes(blake2b(pixels, digest_size=8).digest(), signed=True)


def left_out(names: list[str], noun: str, reason: str) -> list[str]:
    if not names:
        return []
    # The end of a long path tells more than its start.
    shown = [name if len(name) <= 60 else "…" + name[-59:] for name in names]
    return [f"Left out {counted(len(names), noun)} {reason}: {listed(shown, MOST_NAMED)}."]
