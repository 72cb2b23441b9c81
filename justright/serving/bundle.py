"""The files of a model, and the names inside its ONNX file."""

import json
import shutil
import zipfile
from pathlib import Path
from typing import IO

from justright.errors import InvalidInput
from justright.models import ModelInfo

FORMAT_VERSION = 1
INFO_FILE = "model.json"
ONNX_FILE = "model.onnx"
WEIGHTS_FILE = "weights.safetensors"
PREPROCESSING_FILE = "preprocessing.json"
CALIBRATION_FILE = "calibration.json"
CARD_FILE = "README.md"
COMPRESSED_FILE = "model.jrz"  # of a compressed model only
CERTIFICATE_FILE = "certificate.json"  # of a certified model only
PRIOR_FILE = "prior.safetensors"  # the means of a learnt prior, where the weights are noisy

DEVIATION = ".deviation"  # after a noisy tensor's name, it names the noise's standard deviations
X_INPUT, MASKS_INPUT, NOISE_INPUT = "x", "dropout_masks", "weight_noise"
PROBABILITIES, UNCALIBRATED, VALUES = "probabilities", "uncalibrated", "values"


def info_file(info: ModelInfo) -> bytes:
    stored = {"format_version": FORMAT_VERSION, **info.model_dump(mode="json")}
    return json.dumps(stored).encode()


def parse_info(content: bytes, name: str) -> ModelInfo:
    stored = json.loads(content)
    if stored["format_version"] != FORMAT_VERSION:
        raise InvalidInput(
            f"{name} is a bundle of format {stored['format_version']}, and this version of "
            f"justright reads format {FORMAT_VERSION}. Use the release that made it."
        )
    return ModelInfo.model_validate(stored)


def write_zip(folder: Path, target: IO[bytes]) -> None:
    """Not compressed, since weights hardly shrink. The same model gives the same bytes."""
    with zipfile.ZipFile(target, "w") as bundle:
        for path in sorted(folder.iterdir()):
            entry = zipfile.ZipInfo(path.name)
            entry.external_attr, entry.file_size = 0o644 << 16, path.stat().st_size
            with path.open("rb") as file, bundle.open(entry, "w") as copy:
                shutil.copyfileobj(file, copy, 2**20)
