"""Certify jobs outside the service, on data that is made up."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from justright.certificates import CertifyResult
from justright.certify.verify import bound_in, verify
from justright.data.building import build_dataset
from justright.data.folder import read_info
from justright.pipeline.certify import certify
from justright.pipeline.stages import Stages
from justright.pipeline.training import Machine
from justright.serving.inputs import ModelInputs
from justright.serving.predictor import Predictor
from justright.spec.certify import CertifyJob
from justright.spec.datasets import DatasetOptions

QUICK = {
    "network": {"hidden": [8]},
    "training": {
        "max_epochs": 10,
        "learning_rate": 0.02,
        "batch_size": 64,
        "score_every": 10,
        "schedule": "constant",
    },
}


def dataset(folder: Path, content, **options) -> Path:
    """Of a table, or of arrays by name. The upload lies beside the dataset's folder."""
    (built := folder / "dataset").mkdir(parents=True)
    if isinstance(content, pl.DataFrame):
        content.write_csv(upload := folder / "upload.csv")
    else:
        np.savez(upload := folder / "upload.npz", **content)
    build_dataset(upload, upload.name, DatasetOptions(**options), built)
    return built


@dataclass(frozen=True)
class Certified:
    folder: Path
    result: CertifyResult
    files: dict[str, bytes]

    @property
    def certificate(self):
        return bound_in(self.files, "the model")

    @property
    def predictor(self):
        return Predictor(self.files.__getitem__, "the model")

    def outputs(self, x, **options):
        return self.predictor.outputs(ModelInputs(len(x), x.__getitem__, []), **options)

    def verify(self):
        return verify(self.certificate, self.files, self.folder)


def certified(folder: Path, job_number=1, **settings) -> Certified:
    info = read_info(folder)
    spec = CertifyJob(dataset_id=info.id, **settings)
    result, model = certify(spec, Stages(info, folder, Machine("cpu", 1, 2**33)), job_number)
    return Certified(folder, result, dict(model.files))


def pictures(rows=300, side=6, seed=0):
    """Bright at the top or at the bottom."""
    rng = np.random.default_rng(seed)
    x, y = rng.integers(160, size=(rows, side, side), dtype=np.uint8), rng.integers(2, size=rows)
    x[y == 1, : side // 2] += 80
    x[y == 0, side // 2 :] += 80
    return {"x": x, "y": y}
