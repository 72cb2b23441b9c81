"""Load a dataset for training. The test file is never opened."""

from pathlib import Path

import polars as pl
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
)

AnyPreprocessing = Preprocessing | ImagePreprocessing


def load_any_preprocessing(folder: Path) -> AnyPreprocessing:
    is_images = files.read_info(folder).is_images
    return load_image_preprocessing(folder) if is_images else load_preprocessing(folder)


def load_preprocessing(folder: Path) -> Preprocessing:
    return Preprocessing.model_validate_json((folder / files.PREPROCESSING_FILE).read_bytes())


def load_image_preprocessing(folder: Path) -> ImagePreprocessing:
    return ImagePreprocessing.model_validate_json((folder / files.PREPROCESSING_FILE).read_bytes())


def load_training_data(folder: Path) -> TrainingData:
    info = files.read_info(folder)
    if info.is_images:
        images = load_image_preprocessing(folder)
        return TrainingData(
            train=Rows(**load_file(folder / files.TRAIN_IMAGES_FILE)),
            validation=Rows(**load_file(folder / files.VALIDATION_IMAGES_FILE)),
            classes=len(info.classes),
            target_scale=target_scale(images.target),
            pixel_mean=images.pixel_mean,
            pixel_scale=images.pixel_scale,
        )
    preprocessing = load_preprocessing(folder)
    return TrainingData(
        train=_load_rows(folder / files.TRAIN_FILE, preprocessing),
        validation=_load_rows(folder / files.VALIDATION_FILE, preprocessing),
        classes=len(info.classes),
        target_scale=target_scale(preprocessing.target),
        input_names=preprocessing.input_names,
    )


def target_scale(target: ClassTarget | NumberTargets) -> float:
    """Several targets share no unit, so their loss stays in standard deviations."""
    scales = list(target.scales.values()) if isinstance(target, NumberTargets) else []
    return scales[0].spread if len(scales) == 1 else 1.0


def _load_rows(path: Path, preprocessing: Preprocessing) -> Rows:
    columns = pl.read_parquet(path, glob=False).to_dict()
    return Rows(x=encode(preprocessing, columns), y=encode_target(preprocessing, columns))
