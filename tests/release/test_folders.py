"""A data folder that a release made opens whole. tests/release/make_folder.py writes them."""

import json
import re
import tarfile
from importlib.metadata import version
from typing import get_args

import numpy as np
import pytest
from fastapi.routing import iter_route_contexts

from justright.spec.jobs import JobSpec
from tests.models.helpers import Bench, ok
from tests.release.helpers import FOLDERS, LONGER, answers_of, work_off


@pytest.fixture(params=sorted(FOLDERS.iterdir()), ids=lambda archive: archive.name)
def bench(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    with Bench(tmp_path) as bench:
        yield bench


def test_this_release_has_a_folder_with_every_kind_of_job():
    with tarfile.open(FOLDERS / f"{version('justright')}.tar.xz") as archive:
        jobs = json.load(archive.extractfile("./answers.json"))["jobs"]
    kinds = {spec.model_fields["kind"].default for spec in get_args(get_args(JobSpec)[0])}
    assert {kind for kind, _, _ in jobs.values()} == kinds


def test_it_gives_the_recorded_answers(bench, tmp_path):
    recorded, found = json.loads((tmp_path / "answers.json").read_text()), answers_of(bench)

    assert (found["jobs"], found["reveals"]) == (recorded["jobs"], recorded["reveals"])
    assert any(found["reveals"].values())
    assert found["predictions"].keys() == recorded["predictions"].keys()
    for model_id, predictions in recorded["predictions"].items():
        np.testing.assert_allclose(found["predictions"][model_id], predictions, atol=1e-4)


def test_every_page_and_route_reads_everything_in_it(bench):
    ids = {
        f"{name}_id": [each["id"] for each in bench.get(f"/{name}s")]
        for name in ("dataset", "job", "model")
    }
    runs = [bench.get(f"/jobs/{job_id}")["runs"] for job_id in ids["job_id"]]
    ids["run_id"] = [run["id"] for of_job in runs for run in of_job[:2]]
    with_thumbnails = [each["id"] for each in bench.get("/datasets") if each["thumbnails"]]
    assert with_thumbnails

    for route in iter_route_contexts(bench.api.app.routes):
        names = re.findall(r"{(\w+)}", route.path_format)
        if "GET" not in route.methods or not set(names) <= set(ids):
            continue
        known = {"dataset_id": with_thumbnails} if route.path.endswith("/thumbnails") else ids
        paths = [route.path.format(**{name: each}) for name in names for each in known[name]]
        for path in paths or [route.path]:
            response = bench.api.get(f"http://127.0.0.1:8000{path}")
            assert response.status_code == 200, f"{path}: {response.text}"


def test_its_certificate_verifies_and_its_compressed_file_downloads(bench):
    models = {job["kind"]: f"/models/{job['model_id']}" for job in bench.get("/jobs")}

    assert ok(bench.api.post(f"{models['certify']}/verify"))["verified"]
    file = bench.api.get(f"{models['compress']}/download", params={"format": "compressed"})
    assert len(file.content) == bench.get(models["compress"])["compressed"]["bytes"]


def test_its_cancelled_job_goes_on_from_its_checkpoint(bench):
    (job_id,) = [job["id"] for job in bench.get("/jobs") if job["state"] == "cancelled"]

    ok(bench.api.post(f"/jobs/{job_id}/resume"))
    job = work_off(bench, job_id)

    (run,) = job["runs"]
    assert (job["state"], run["resumed_from_epoch"]) == ("succeeded", 10)
    epochs = bench.get(f"/runs/{run['id']}/curve")["epoch"]
    assert epochs == list(range(1, LONGER["training"]["max_epochs"] + 1))
