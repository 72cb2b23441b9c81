"""A trained network's file, from delivery to the commands that take it."""

import json
from dataclasses import replace
from pathlib import Path
from subprocess import run as run_process
from sys import executable

import numpy as np
import polars as pl
import pytest
import safetensors.numpy

from justright.compress.file import CodedModel, decode, encode
from justright.data.loading import load_any_preprocessing, load_training_data
from justright.errors import Cancelled, Conflict, InvalidInput
from justright.pipeline.coded import decompress, deliver_coded, load_compressed, outputs_of
from justright.pipeline.stages import Stages
from justright.pipeline.training import Machine
from justright.serving import bundle
from justright.serving.predictor import Predictor
from justright.spec.runs import RunSpec
from justright.store import datasets, models
from justright.store.sql import new_id
from tests.compress.models import examples
from tests.engine.test_image_networks import save_backbone
from tests.models.conftest import bench as bench
from tests.models.conftest import run as run
from tests.models.helpers import QUICK, ROW, numbers, pictures, zipped

DROPOUT = [{"type": "dropout", "rate": 0.2}]
PICTURES = pictures(side=12, rows=30)


def trained(bench, dataset_id, **spec):
    """A run, its file, and the model that is delivered from that."""
    shared = bench.services
    with shared.engine.begin() as tx:
        info, folder = datasets.get(tx, dataset_id), datasets.folder_of(tx, dataset_id)
    folder = shared.artifacts.local_folder(folder)
    stages = Stages(info, folder, Machine("cpu", 1, 2**33), model_id=new_id())
    data = load_training_data(folder)
    spec = RunSpec(training=QUICK | {"max_epochs": 2}, regularizers=DROPOUT, **spec)
    [done] = stages.train({"only": spec}, data)
    content = encode(CodedModel(spec.network, done.tensors(), load_any_preprocessing(folder)))
    outputs = outputs_of(content, data.validation.x)
    np.testing.assert_allclose(outputs, done.held_out().outputs, atol=1e-4)
    return deliver_coded(stages, done, content, data.validation)


def saved(delivered, folder):
    (path := folder / "model.jrz").write_bytes(delivered.files[bundle.COMPRESSED_FILE])
    return path


@pytest.fixture(scope="module")
def served(bench):
    network = {"hidden": [8], "activation": "silu", "input_scale": True}
    delivered = trained(bench, bench.shops("label"), network=network, inputs={"bins": 3})
    shared, info = bench.services, delivered.info
    stored = models.store_files(shared.artifacts, f"models/{info.id}", info, delivered.files)
    with shared.engine.begin() as tx:
        models.add(tx, stored)
    return delivered


@pytest.mark.parametrize("network", ["lenet5", "resnet", "pretrained", "regression"])
def test_the_file_alone_gives_the_bundles_model(bench, network, tmp_path, monkeypatch):
    if network == "regression":
        delivered = trained(bench, bench.shops("sales", "staff"), network={"type": "linear"})
        rows = [ROW]
    else:
        spec = {
            "lenet5": {"type": "lenet5", "filters": [2, 3], "units": 4},
            "resnet": {"type": "resnet", "width": 2, "blocks": 2},
        }.get(network) or save_backbone(bench.backbone, "resnet")[1]
        delivered = trained(bench, bench.upload(zipped(PICTURES), "pictures.zip"), network=spec)
        rows = [{"image": next(iter(PICTURES.values()))}]
    monkeypatch.setenv("JUSTRIGHT_BACKBONES", str(bench.backbone))
    path, info = saved(delivered, tmp_path), delivered.info
    assert decompress(path).items() <= delivered.files.items()
    assert decode(path.read_bytes()).calibration == info.calibration.numbers
    assert not info.dropout
    from_bundle = Predictor(delivered.files.__getitem__, "bundle").predict(rows)
    assert load_compressed(path).predict(rows).records() == from_bundle.records()


def test_the_downloaded_file_predicts_and_unpacks_without_the_server(run, bench, served):
    model_id = served.info.id
    assert f"Saved {model_id}.jrz" in run("download", model_id, "--format", "compressed").stdout
    assert Path(f"{model_id}.jrz").read_bytes() == served.files[bundle.COMPRESSED_FILE]
    run("download", model_id)
    pl.DataFrame([ROW | {"label": "low"}]).write_csv("new.csv")
    expected = numbers(bench.predict({"model_id": model_id}, ROW))
    for file in (f"{model_id}.jrz", f"{model_id}.zip"):
        answer = json.loads(run("predict", file, "new.csv", "--json").stdout)
        assert [list(answer["predictions"][0]["probabilities"].values())] == expected.tolist()
        assert not answer["warnings"]

    run("decompress", f"{model_id}.jrz")
    assert Path(model_id, bundle.ONNX_FILE).read_bytes() == served.files[bundle.ONNX_FILE]
    assert "members.0.ramps.low" in safetensors.numpy.load_file(Path(model_id, bundle.WEIGHTS_FILE))
    with pytest.raises(InvalidInput, match="Name another folder"):
        run("decompress", f"{model_id}.jrz")


def test_a_dense_network_unpacks_without_torch(served, tmp_path):
    script = "import sys; sys.modules['torch'] = None; import justright.__main__"
    command = [executable, "-c", script, "decompress", saved(served, tmp_path), "-o", tmp_path]
    run_process(command, check=True)
    assert (tmp_path / bundle.ONNX_FILE).read_bytes() == served.files[bundle.ONNX_FILE]


def test_a_model_that_was_not_compressed_has_no_file(run, bench):
    model_id = bench.train(bench.shops("label"))["model_id"]
    with pytest.raises(Conflict, match=f"'justright compress {model_id}' makes"):
        run("download", model_id, "--format", "compressed")
    assert not list(Path().iterdir())


def test_a_file_opens_only_an_allowed_backbone_that_fits_it(tmp_path, monkeypatch):
    model, path = examples()["pretrained"], tmp_path / "model.jrz"
    save_backbone(backbone := tmp_path / "backbone", "resnet")
    network = model.network.model_copy(update={"backbone": str(backbone), "image_size": 32})
    path.write_bytes(encode(replace(model, network=network, calibration=(1.0,))))
    with pytest.raises(InvalidInput, match="add it to JUSTRIGHT_BACKBONES"):
        decompress(path)
    monkeypatch.setenv("JUSTRIGHT_BACKBONES", str(backbone))
    with pytest.raises(InvalidInput, match="do not fit its backbone"):
        decompress(path)


def test_scoring_can_be_cancelled():
    def poll():
        raise Cancelled

    with pytest.raises(Cancelled):
        outputs_of(encode(examples()["mlp"]), np.zeros((1, 1, 28, 28), np.uint8), poll)
