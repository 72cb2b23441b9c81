"""Load a dataset for training. The test file is never opened."""

from pathlib import Path

import polars as pl

from justright.data.arrays import Rows, TrainingData
from justright.data.folder import PREPROCESSING_FILE, TRAIN_FILE, VALIDATION_FILE, read_info
from justright.data.preprocessing import NumberTargets, Preprocessing, encode, encode_target


def load_preprocessing(folder: Path) -> Preprocessing:
    return Preprocessing.model_validate_json((folder / PREPROCESSING_FILE).read_bytes())


def load_training_data(folder: Path) -> TrainingData:
    info = read_info(folder)
    preprocessing = load_preprocessing(folder)
    target = preprocessing.target
    scale = target.scales[info.targets[0]].spread if isinstance(target, NumberTargets) else 1.0
    return TrainingData(
        train=_load_rows(folder / TRAIN_FILE, preprocessing),
        validation=_load_rows(folder / VALIDATION_FILE, preprocessing),
        classes=len(info.classes),
        target_scale=scale,
        input_names=preprocessing.input_names,
    )


def _load_rows(path: Path, preprocessing: Preprocessing) -> Rows:
    columns = pl.read_parquet(path, glob=False).to_dict()
    return Rows(x=encode(preprocessing, columns), y=encode_target(preprocessing, columns))
