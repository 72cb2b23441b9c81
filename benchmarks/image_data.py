"""An IDX dataset as an upload would give it, and test scores of a run's kept weights."""

import shutil
import tempfile
from pathlib import Path

import safetensors.numpy
import safetensors.torch
import torch

from justright.data.arrays import Rows
from justright.data.building import build_dataset
from justright.data.folder import TEST_IMAGES_FILE
from justright.data.loading import load_training_data
from justright.engine.evaluation import predict
from justright.engine.procedure import Procedure
from justright.engine.trainer import Trainer
from justright.pipeline.events import RunDone
from justright.pipeline.finishing import WEIGHTS_FILE
from justright.pipeline.training import train_on
from justright.spec.datasets import DatasetOptions


def load_idx(folder):
    """The training data and the test rows of a folder with the four IDX files."""
    with tempfile.TemporaryDirectory() as scratch:
        upload = Path(shutil.make_archive(f"{scratch}/upload", "zip", folder))
        (dataset := Path(scratch, "dataset")).mkdir()
        build_dataset(upload, upload.name, DatasetOptions(), dataset)
        test = Rows(**safetensors.numpy.load_file(dataset / TEST_IMAGES_FILE))
        return load_training_data(dataset), test


def finished(runs, data, machine):
    """How each run of a pack ended, in the runs' order."""
    ends = [event for event in train_on(runs, data, machine) if isinstance(event, RunDone)]
    return sorted(ends, key=lambda end: end.member)


def error_on(rows, run, end, data, machine):
    tensors = safetensors.torch.load(end.files[WEIGHTS_FILE])
    pack = Trainer([run], data, machine.device, procedure=Procedure(initial=tensors)).pack
    x = torch.from_numpy(rows.x).to(machine.device)
    logits = predict(pack, pack.parameters("current"), x, poll=lambda: None)
    return float((logits[0].argmax(0).cpu().numpy() != rows.y).mean())
