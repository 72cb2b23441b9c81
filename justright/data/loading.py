"""Load a stored dataset. Loading it for training never opens the test file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors.numpy import load_file

from justright.data import folder as files
from justright.data.arrays import Rows, TrainingData
from justright.data.images.preprocessing import ImagePreprocessing
from justright.data.preprocessing import (
    ClassTarget,
    NumberTargets,
    Preprocessing,
    encode,
    encode_target,
    positions,
)
from justright.data.splitting import Integers

AnyPreprocessing = Preprocessing | ImagePreprocessing


def load_any_preprocessing(folder: Path) -> AnyPreprocessing:
    is_images = files.read_info(folder).is_images
    return load_image_preprocessing(folder) if is_images else load_preprocessing(folder)


def load_preprocessing(folder: Path) -> Preprocessing:
    return Preprocessing.model_validate_json((folder / files.PREPROCESSING_FILE).read_bytes())


def load_image_preprocessing(folder: Path) -> ImagePreprocessing:
    return ImagePreprocessing.model_validate_json((folder / files.PREPROCESSING_FILE).read_bytes())


def load_units(folder: Path, file: str = files.UNITS_FILE) -> Integers:
    """For each row, a number that copies and groups share, from 0 by first appearance.

    By default, of the train rows and then the validation rows.
    """
    return load_file(folder / file)["units"]


def load_training_data(folder: Path, preprocessing: AnyPreprocessing | None = None) -> TrainingData:
    """`preprocessing` may replace the dataset's own, if it has the same classes."""
    info, preprocessing = files.read_info(folder), preprocessing or load_any_preprocessing(folder)
    data = TrainingData(
        train=load_rows(folder, preprocessing, files.TRAIN_FILE, files.TRAIN_IMAGES_FILE),
        validation=load_rows(
            folder, preprocessing, files.VALIDATION_FILE, files.VALIDATION_IMAGES_FILE
        ),
        classes=len(info.classes),
        target_scale=preprocessing.target.unit,
        units=load_units(folder),
    )
    if isinstance(preprocessing, Preprocessing):
        return replace(data, input_names=preprocessing.input_names)
    return replace(data, pixel_mean=preprocessing.pixel_mean, pixel_scale=preprocessing.pixel_scale)


def load_rows(
    folder: Path, preprocessing: AnyPreprocessing, table_file: str, images_file: str
) -> Rows:
    """One split, from whichever of its two files this kind of dataset has."""
    if isinstance(preprocessing, ImagePreprocessing):
        stored, own = Rows(**load_file(folder / images_file)), load_image_preprocessing(folder)
        return Rows(stored.x, relabelled(stored.y, own.target, preprocessing.target))
    columns = pl.read_parquet(folder / table_file, glob=False).to_dict()
    return Rows(x=encode(preprocessing, columns), y=encode_target(preprocessing, columns))


def relabelled(
    y: NDArray[Any], own: ClassTarget | NumberTargets, other: ClassTarget | NumberTargets
) -> NDArray[Any]:
    """Images' stored targets, as another class list or other scales would have them."""
    if own == other:
        return y
    if isinstance(own, ClassTarget):
        assert isinstance(other, ClassTarget)
        places: NDArray[Any] = np.append(positions(pl.Series(own.classes), other.classes), -1)[y]
        return places
    assert isinstance(other, NumberTargets)
    return other.standardize(dict(zip(own.scales, map(pl.Series, own.in_units(y).T), strict=True)))
