"""Two servers and two workers, each in its own home, that share only Postgres, Redis and S3."""

import io
import zipfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.models.helpers import QUICK, ROW, ok, shops
from tests.service.helpers import ENDLESS, epochs_in, parse_events
from tests.support.backends import Redis
from tests.support.s3 import BUCKET, running_s3
from tests.support.service import Server, Worker
from tests.support.waiting import wait_until


@pytest.fixture
def s3():
    with running_s3() as files:
        yield files


@pytest.fixture
def hosts(tmp_path, postgres_url, s3):
    with Redis() as redis, ExitStack() as stack:
        shared = {
            "JUSTRIGHT_DATABASE_URL": postgres_url,
            "JUSTRIGHT_BROKER_URL": redis.url,
            "JUSTRIGHT_STORAGE_URL": f"s3://{BUCKET}/files",
            "JUSTRIGHT_TOKEN": "one-token-that-both-servers-are-given",
        }
        yield [
            stack.enter_context(kind({**shared, "JUSTRIGHT_HOME": str(tmp_path / f"host{number}")}))
            for number, kind in enumerate([Worker, Worker, Server, Server])
        ]


def test_a_dataset_goes_from_upload_to_deletion(hosts, s3, tmp_path):
    *workers, one, other = hosts

    def cached(pattern):
        return {path.parent.parent.name for path in tmp_path.glob(f"host*/cache/{pattern}")}

    table = shops().select(*ROW, "label").write_csv()
    upload = {"files": {"file": ("shops.csv", table)}, "data": {"target": "label"}}
    dataset_id = ok(one.http.post("/datasets", **upload))["id"]
    assert ok(other.http.get(f"/datasets/{dataset_id}/profile"))["columns"]
    wait_until(lambda: len(ok(one.http.get("/workers"))) == 2, "both workers")

    vary = {"network.hidden": [[8], [12], [16]]}
    study = one.submit(dataset_id, kind="study", vary=vary, seeds=2, training=QUICK)
    with other.http.stream("GET", f"/jobs/{study}/events") as stream:
        *events, last = parse_events(stream.iter_lines())
    assert last.data["state"] == "succeeded", last.data["error"]
    assert len(epochs_in(events)) == sum(run["epoch"] for run in last.data["runs"])
    assert cached(f"datasets*{dataset_id}*") == {"host0", "host1"}

    # As behind a load balancer, both are asked under one name.
    with httpx.Client(headers={"Host": "127.0.0.1"}, trust_env=False) as browser:
        browser.get(one.new_sign_in_link())
        assert browser.get(f"{other.url}/jobs/{study}").status_code == 200

    moved, stopped_host = _move_to_the_other_worker(one, workers, dataset_id)

    spec = {"kind": "compress", "model_id": moved["model_id"], "effort": 0.01}
    compressed = one.wait_for_job(ok(other.http.post("/jobs", json=spec))["id"])
    assert compressed["state"] == "succeeded", compressed["error"]
    model = f"/models/{compressed['model_id']}"
    answers = [
        ok(each.http.post(f"{model}/predict", json={"rows": [ROW]})) for each in (one, other)
    ]
    assert answers[0] == answers[1]
    assert ok(other.http.post(f"{model}/test"))["reveals"] == 1
    bundle = zipfile.ZipFile(io.BytesIO(other.http.get(f"{model}/download").content))
    assert bundle.testzip() is None and "model.onnx" in bundle.namelist()
    assert cached("jobs*model") == {"host2", "host3"}

    assert one.http.delete(model).status_code == 204
    assert other.http.post(f"{model}/predict", json={"rows": [ROW]}).status_code == 404
    for job_id in (study, moved["id"], compressed["id"]):
        assert one.http.delete(f"/jobs/{job_id}").status_code == 204
    assert one.http.delete(f"/datasets/{dataset_id}").status_code == 204
    assert s3.find(BUCKET) == []
    wait_until(lambda: cached("*") == {stopped_host}, "every live host to drop its copies")
    assert not list(tmp_path.glob("host*/artifacts"))


def _move_to_the_other_worker(server, workers, dataset_id):
    """Stop the worker of a job in mid-run, and cancel the job once the other has gone on."""
    job_id = server.submit(dataset_id, network={"hidden": [8]}, device="cpu", **ENDLESS)

    def run():
        return server.job(job_id)["runs"][0]

    wait_until(lambda: run()["epoch"] > 1, "the first epochs")
    [pid] = [each["pid"] for each in ok(server.http.get("/workers")) if each["job_id"] == job_id]
    [holder] = [each for each in workers if pid in [child.pid for child in each.children()]]
    holder.stop()
    resumed_from = wait_until(lambda: run()["resumed_from_epoch"], "the other worker to go on")
    wait_until(lambda: run()["epoch"] > resumed_from, "a later epoch")
    server.http.post(f"/jobs/{job_id}/cancel")
    job = server.wait_for_job(job_id)
    epochs = ok(server.http.get(f"/runs/{run()['id']}/curve"))["epoch"]
    assert epochs == list(range(1, len(epochs) + 1))
    return job, Path(holder.env["JUSTRIGHT_HOME"]).name
