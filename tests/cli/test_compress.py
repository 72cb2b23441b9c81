import json
import re
import zipfile
from io import BytesIO

import pytest
from typer.testing import CliRunner

from justright.cli.main import app
from tests.browser.modelling import add_customers, train
from tests.cli.refusals import refusal
from tests.support.processes import run_justright


@pytest.fixture(scope="module")
def compress(embedded_service):
    model = train(embedded_service, add_customers(embedded_service, seed=72))
    return lambda *options: run_justright(
        "compress", model["id"], "--effort", 0.01, *options, env=embedded_service.env
    )


def test_compress_lists_its_stages_and_steps_and_saves_the_file(
    compress, embedded_service, tmp_path
):
    done = compress("--allowed-loss", "1.5%", "--seed", 3, "-o", tmp_path / "small")

    assert done.returncode == 0, done.stderr
    job = embedded_service.job(re.search(r"/jobs/(\S+)", done.stdout)[1])
    result = job["result"]
    assert (job["spec"]["allowed_loss"], job["spec"]["seed"]) == (0.015, 3)
    stages = re.findall(r"^stage (\d+): (.*)  epochs", done.stdout, re.MULTILINE)
    assert stages == [(str(run["stage"]), run["label"]) for run in job["runs"]]
    for step in result["stages"]:
        assert re.search(rf"^{step['label']} +{step['bytes']:,} ", done.stdout, re.MULTILINE)
    assert done.stdout.endswith(f"{result['summary']}\nModel: {job['model_id']}\n")
    assert (tmp_path / "small").stat().st_size == result["bytes"]

    bundle = embedded_service.http.get(f"/models/{job['model_id']}/download").content
    card = zipfile.ZipFile(BytesIO(bundle)).read("README.md").decode()
    assert f"Compressed: decoded from a file of {result['bytes']:,} bytes" in card


def test_a_size_that_nothing_fits_fails_with_the_job_as_json(compress):
    done = compress("--max-bytes", "0.01KB", "--json")

    assert done.returncode == 1
    assert json.loads(done.stdout)["spec"]["max_bytes"] == 10
    assert "No file fits in 10 bytes" in done.stderr.splitlines()[-1]


def test_a_missing_folder_is_refused_before_the_work(compress, tmp_path):
    assert "no folder" in refusal(compress("-o", tmp_path / "absent" / "small"))


@pytest.mark.parametrize(
    ("option", "way_out"), [("--max-bytes", "7KB"), ("--allowed-loss", "0.5%")]
)
def test_a_goal_that_cannot_be_read_shows_how_to_write_it(option, way_out):
    done = CliRunner().invoke(app, ["compress", "model", option, "small"])

    assert done.exit_code == 2
    assert way_out in done.stderr
