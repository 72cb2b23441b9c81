"""Datasets to try without uploading anything."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from justright.data.info import DatasetInfo
from justright.data.wording import listed, quoted
from justright.errors import NotFound
from justright.spec.datasets import DatasetOptions, Task

TARGET = "target"


@dataclass(frozen=True)
class Sample:
    name: str
    title: str
    description: str
    task: Task
    make_columns: Callable[[], dict[str, Any]]
    is_images: bool = False


def _noisy(rows: int = 3000, width: int = 36) -> dict[str, Any]:
    """A curved boundary that takes some epochs to learn, and noise that can only be memorized."""
    import numpy as np

    # NumPy promises never to change this generator's stream.
    random = np.random.RandomState(0)
    x = random.standard_normal((rows, width)).round(3)
    score = x[:, 0] * x[:, 1] + np.abs(x[:, 2]) - 0.8
    flipped = random.random_sample(rows) < 0.05
    columns = {f"x{i}": values for i, values in enumerate(x.T, 1)}
    return {**columns, TARGET: np.where((score > 0) ^ flipped, "yes", "no")}


def _bundled(name: str) -> dict[str, Any]:
    from sklearn import datasets

    options = {"scaled": False} if name == "diabetes" else {}
    bunch = getattr(datasets, f"load_{name}")(**options)
    target = bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target
    return {**dict(zip(map(str, bunch.feature_names), bunch.data.T, strict=True)), TARGET: target}


def _digit_images() -> dict[str, Any]:
    from sklearn import datasets

    digits = datasets.load_digits()
    return {"x": digits.images, "y": digits.target}


SAMPLES = {
    sample.name: sample
    for sample in (
        Sample(
            "noisy",
            "Noisy data",
            "3,000 generated rows where only 3 of 36 columns matter. Overfits within seconds.",
            "classification",
            _noisy,
        ),
        Sample(
            "breast_cancer",
            "Breast cancer",
            "569 tumours with 30 measurements each: benign or malignant.",
            "classification",
            partial(_bundled, "breast_cancer"),
        ),
        Sample(
            "wine",
            "Wine",
            "178 wines with 13 chemical measurements each, from three cultivars.",
            "classification",
            partial(_bundled, "wine"),
        ),
        Sample(
            "digits",
            "Handwritten digits",
            "1,797 digits of 8 × 8 pixels, in ten classes.",
            "classification",
            partial(_bundled, "digits"),
        ),
        Sample(
            "digit_images",
            "Digit images",
            "1,797 handwritten digits as 8 × 8 images, for convolutions and augmentation.",
            "classification",
            _digit_images,
            is_images=True,
        ),
        Sample(
            "diabetes",
            "Diabetes",
            "442 patients with 10 measurements each. Regression on the disease a year later.",
            "regression",
            partial(_bundled, "diabetes"),
        ),
    )
}


def save_sample(name: str, path: Path) -> DatasetOptions:
    """Write the sample as a file that could have been uploaded, with these options."""
    # Listing the samples should not cost these imports.
    import numpy as np
    import polars as pl

    if name not in SAMPLES:
        raise NotFound(
            f"There is no sample {quoted(name)}. Choose from {listed(list(SAMPLES), 10)}."
        )
    sample = SAMPLES[name]
    with path.open("wb") as file:
        if sample.is_images:
            np.savez(file, **sample.make_columns())
        else:
            pl.DataFrame(sample.make_columns()).write_parquet(file)
    return DatasetOptions(target=None if sample.is_images else TARGET, task=sample.task)


def build_sample(name: str, folder: Path) -> DatasetInfo:
    from justright.data.building import build_dataset

    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "sample"
        return build_dataset(path, name, save_sample(name, path), folder)
