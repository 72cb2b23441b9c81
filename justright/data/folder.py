"""The files of a dataset."""

import json
from pathlib import Path

from justright.data.info import DatasetInfo
from justright.errors import JobFailed

FORMAT_VERSION = 1
INFO_FILE = "info.json"
PREPROCESSING_FILE = "preprocessing.json"
TRAIN_FILE = "train.parquet"
VALIDATION_FILE = "validation.parquet"
TEST_FILE = "test.parquet"
TRAIN_IMAGES_FILE = "train.safetensors"
VALIDATION_IMAGES_FILE = "validation.safetensors"
TEST_IMAGES_FILE = "test.safetensors"
UNITS_FILE = "units.safetensors"
TEST_UNITS_FILE = "test_units.safetensors"
ROW_SPLITS_FILE = "split.safetensors"
SAMPLE_FILE = "sample.parquet"
THUMBNAILS_FILE = "thumbnails.png"


def write_info(folder: Path, info: DatasetInfo) -> None:
    kind = "images" if info.is_images else "table"
    stored = {"format_version": FORMAT_VERSION, "kind": kind, **info.model_dump(mode="json")}
    (folder / INFO_FILE).write_text(json.dumps(stored, indent=1), encoding="utf-8")


def read_info(folder: Path) -> DatasetInfo:
    stored = json.loads((folder / INFO_FILE).read_bytes())
    if stored["format_version"] != FORMAT_VERSION:
        raise JobFailed(
            f"The dataset {stored['name']} is stored in format {stored['format_version']}, and "
            f"this version of justright reads format {FORMAT_VERSION}. Upload it again."
        )
    return DatasetInfo.model_validate(stored)
