"""The bundle, the endpoint and the trainer agree, for every network."""

import ast
import io
import json
import re
import subprocess
import sys
import zipfile
from base64 import b64encode
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import safetensors.numpy
from PIL import Image
from sklearn.metrics import log_loss

from justright.errors import InvalidInput
from justright.serving.predictor import Predictor
from tests.engine.test_image_networks import save_backbone
from tests.models.helpers import QUICK, npz, numbers, ok, pictures, shops, zipped
from tests.service.helpers import problem_of

MANUAL = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
DROPOUT = [{"type": "dropout", "rate": 0.3, "input_rate": 0.1}]
# Shrunk for LeNet-5, the residual CNN (to an odd size) and two backbones; enlarged for the third.
PICTURES = pictures(side=37)
HELD_OUT = {name: file for name, file in PICTURES.items() if name.startswith("validation")}
NETWORKS = {
    "mlp": {"hidden": [8]},
    "lenet5": {"type": "lenet5"},
    "resnet": {"type": "resnet", "width": 4, "image_size": 15},
}
BACKBONES = {"resnet": 32, "vit": 32, "dinov2": 48}
WITHOUT_TORCH = """
import os, sys
for name in ("torch", "onnx", "scipy", "sklearn", "safetensors", "fastapi", "sqlalchemy"):
    sys.modules[name] = None
for folder in sys.argv[2:]:
    os.chdir(folder)
    exec(sys.argv[1])
"""


@pytest.fixture(scope="module")
def image_jobs(bench):
    dataset_id = bench.upload(zipped(PICTURES), "pictures.zip")
    training = QUICK | {"max_epochs": 2, "batch_size": 12, "learning_rate": 0.001}

    def train(network):
        return bench.train(dataset_id, network=network, training=training, regularizers=DROPOUT)

    jobs = {name: train(network) for name, network in NETWORKS.items()}
    for family, size in BACKBONES.items():
        jobs[f"pretrained {family}"] = train(
            save_backbone(bench.backbone, family)[1] | {"image_size": size}
        )
    return jobs


def opened(bench, job):
    return zipfile.ZipFile(io.BytesIO(bench.download(job)))


def test_the_documented_lines_agree_with_the_endpoint_and_the_trainer(
    bench, classifier, regressor, image_jobs, tmp_path
):
    rows = shops().filter(split="validation")
    table, images = rows.write_csv().encode(), zipped(HELD_OUT)
    linear = bench.train(classifier["dataset_id"], network={"type": "linear"})
    cases = [
        (classifier, table, rows["label"]),
        (linear, table, rows["label"]),
        (regressor, table, rows["sales"]),
        *((job, images, [name.split("/")[1] for name in HELD_OUT]) for job in image_jobs.values()),
    ]
    folders = [tmp_path / str(place) for place in range(len(cases))]
    for folder, (job, content, _) in zip(folders, cases, strict=True):
        folder.mkdir()
        (folder / "model.zip").write_bytes(bench.download(job))
        (folder / "new").write_bytes(content)
    lines = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]

    command = [sys.executable, "-c", WITHOUT_TORCH, lines, *folders]
    printed = subprocess.check_output(command, text=True).splitlines()[::2]

    for line, (job, content, y) in zip(printed, cases, strict=True):
        response = bench.predict_file(job, content)
        assert ast.literal_eval(line) == ok(response)["predictions"]
        outputs, calibration = numbers(response), bench.model(job)["calibration"]
        if "temperature" in calibration:
            raw = outputs ** calibration["temperature"]
            loss = log_loss(y, raw / raw.sum(axis=1, keepdims=True))
        else:
            loss = np.sqrt(np.mean((outputs[:, 0] - y.to_numpy()) ** 2))
        assert loss == pytest.approx(job["result"]["best"]["val_loss"], 1e-4), job["spec"]


def test_one_file_holds_an_ensemble_of_every_network_for_onnx_runtime_alone(bench, image_jobs):
    def uncalibrated(job, **masks):
        content = opened(bench, job).read("model.onnx")
        onnx.checker.check_model(content, full_check=True)
        return onnxruntime.InferenceSession(content).run(["uncalibrated"], {"x": x, **masks})[0]

    x = np.random.default_rng(0).integers(256, size=(5, 3, 37, 40), dtype=np.uint8)
    model = ok(bench.combine(*image_jobs.values()))
    ensemble, each = {"model_id": model["id"]}, [uncalibrated(job) for job in image_jobs.values()]
    np.testing.assert_allclose(uncalibrated(ensemble), np.mean(each, axis=0), atol=1e-6)

    masks = np.ones((5, sum(site["units"] for site in model["dropout"])), np.float32)
    masks[0] = 0
    moved = np.abs(uncalibrated(ensemble, dropout_masks=masks) - np.mean(each, axis=0)).max(axis=1)
    assert (moved > 1e-5).tolist() == [True, False, False, False, False]
    assert [site["rate"] for site in model["dropout"]][2:5] == [0.1, 0.3, 0.3]  # LeNet-5's


def test_the_manual_is_enough_to_encode_a_row(bench, classifier):
    row = {"size": 7.0, "age": None, "town": "south", "opened": "2021-03-04"}
    bundle, x = opened(bench, classifier), []
    for feature in json.loads(bundle.read("preprocessing.json"))["features"]:
        value = row[feature["column"]]
        if feature["kind"] == "category":
            x += [value == category for category in feature["categories"]]
            continue
        value = np.datetime64(value).astype(int) if feature["kind"] == "date" else value
        z = (
            0
            if value is None
            else (value - feature["scale"]["center"]) / feature["scale"]["spread"]
        )
        x.append(z * (4 / abs(z)) * (2 - 4 / abs(z)) if abs(z) > 4 else z)
        x += [value is None] * feature["flags_missing"]
        for cycle in feature.get("cycles", []):
            angle = 2 * np.pi * value / {"year": 365.2425, "week": 7, "day": 1}[cycle]
            x += [np.sin(angle), np.cos(angle)]
    session = onnxruntime.InferenceSession(bundle.read("model.onnx"))
    [probabilities] = session.run(["probabilities"], {"x": np.array([x], np.float32)})
    np.testing.assert_allclose(probabilities, numbers(bench.predict(classifier, row)), atol=1e-6)


def test_the_bundle_holds_the_documented_files_and_the_runs_weights(bench, classifier):
    bundle = opened(bench, classifier)
    documented = set(re.findall(r"^\| `(\w+\.\w+)` \|", MANUAL, re.M))
    assert set(bundle.namelist()) == documented - {"model.jrz"}  # a compressed model's alone
    kept = safetensors.numpy.load(bundle.read("weights.safetensors"))
    own = bench.api.get(f"/runs/{classifier['runs'][0]['id']}/weights").content
    np.testing.assert_equal(
        kept, {f"members.0.{k}": v for k, v in safetensors.numpy.load(own).items()}
    )


def test_what_is_no_bundle_of_this_format_is_refused(bench, classifier, tmp_path):
    files = {
        "format 2": zipped({"model.json": '{"format_version": 2}'}),
        "no model's bundle": zipped({"a": ""}),
        "damaged": bench.download(classifier)[:-100],
    }
    for words, content in files.items():
        (tmp_path / "model.zip").write_bytes(content)
        with pytest.raises(InvalidInput, match=words):
            Predictor.load(tmp_path / "model.zip")


def test_an_image_gets_one_answer_as_a_file_in_a_zip_in_an_array_and_in_json(bench, image_jobs):
    job, files = image_jobs["resnet"], list(HELD_OUT.values())
    response = bench.predict_file(job, zipped(HELD_OUT | {"notes.txt": "hello", ".DS_Store": "x"}))
    assert [each["file"] for each in ok(response)["predictions"]] == list(HELD_OUT)
    assert "'notes.txt'" in ok(response)["warnings"][0]
    x = np.stack([np.asarray(Image.open(io.BytesIO(file))) for file in files])
    for other in (
        bench.predict_file(job, files[0]),
        bench.predict_file(job, npz(x=x)),
        bench.predict_file(job, npz(x=x[0])),
        bench.predict_file(job, npz(photos=x.transpose(0, 3, 1, 2) / 255)),
        bench.predict(job, *({"image": b64encode(file).decode()} for file in files)),
    ):
        np.testing.assert_allclose(numbers(other), numbers(response)[: len(numbers(other))], 1e-5)


def test_an_image_that_cannot_be_read_is_named(bench, image_jobs):
    job, file = image_jobs["mlp"], next(iter(HELD_OUT.values()))
    cut = {"cut.png": file[:99]}
    answer = ok(bench.predict_file(job, zipped(cut | {"a.png": file})))
    assert [each["file"] for each in answer["predictions"]] == ["a.png"]
    assert "could not be read: 'cut.png'" in answer["warnings"][0]
    np.testing.assert_allclose(
        list(answer["predictions"][0]["probabilities"].values()),
        numbers(bench.predict_file(job, file))[0],
    )
    for words, response in {
        "no readable image among 'cut.png'": bench.predict_file(job, zipped(cut)),
        "no image": bench.predict_file(job, b"a,b\n1,2\n"),
        "Image 1 of": bench.predict_file(job, npz(x=np.full((1, 8, 8), np.nan))),
        "row 1 is not base64": bench.predict(job, {"image": "photo.png"}),
        "Row 1 has no image": bench.predict(job, {"size": 1}),
    }.items():
        assert words in problem_of(response, 422)["detail"]


def test_an_image_models_test_score_is_that_of_its_predictions(bench, image_jobs):
    job = image_jobs["lenet5"]
    files = {name: file for name, file in PICTURES.items() if name.startswith("test")}
    probabilities = numbers(bench.predict_file(job, zipped(files)))
    expected = log_loss([name.split("/")[1] for name in files], probabilities)
    assert ok(bench.reveal(job))["loss"] == pytest.approx(expected, 1e-4)


def test_a_network_that_exports_wrongly_is_no_model_and_keeps_its_weights(
    bench, image_jobs, monkeypatch
):
    def negating(graph, target, source, *_):
        return graph.op("Neg", source)

    monkeypatch.setattr("justright.export.tracing._copy", negating)
    job_id = bench.submit(image_jobs["lenet5"]["dataset_id"], network=NETWORKS["lenet5"])
    bench.runner.run(*bench.queued(job_id))
    job = bench.get(f"/jobs/{job_id}")
    assert "does not export to ONNX" in job["error"]
    assert bench.api.get(f"/runs/{job['runs'][0]['id']}/weights").is_success
