"""Certify and verify over REST and from the command line."""

import json
from concurrent.futures import ThreadPoolExecutor
from math import log
from pathlib import Path

import pytest

from justright.errors import Conflict, InvalidInput
from tests.certify.helpers import QUICK, pictures
from tests.models.helpers import ROW, npz, numbers, ok, shops
from tests.support.processes import run_justright

TABLE = shops(seed=7).select(*ROW, "label")


@pytest.fixture(scope="module")
def noisy(bench):
    dataset_id = bench.upload(TABLE, target="label")
    return bench.train(dataset_id, kind="certify", method="pac-bayes", network=None, training=None)


def submit(bench, dataset_id, **fields):
    return bench.api.post("/jobs", json={"kind": "certify", "dataset_id": dataset_id, **fields})


def test_a_job_delivers_the_predictor_that_its_bound_covers(bench, noisy):
    result, model = noisy["result"], bench.model(noisy)
    path = f"/models/{noisy['model_id']}"
    certificate = bench.get(f"{path}/download", params={"format": "certificate"})

    assert (result["confidence"], result["vacuous"], len(noisy["runs"])) == (0.95, False, 2)
    assert certificate == model["certificate"]
    assert (certificate["bound"], certificate["model_sha256"]) == (
        result["bound"],
        model["onnx_sha256"],
    )
    assert ok(bench.api.post(f"{path}/verify"))["verified"]
    assert not ok(bench.api.post(f"{path}/verify", json=certificate | {"bound": 0.01}))["verified"]
    assert bench.get(f"/datasets/{noisy['dataset_id']}")["reveals"] == []
    assert ok(bench.reveal(noisy))["error"] == ok(bench.reveal(noisy))["error"] < result["bound"]
    fresh, seeded = (numbers(bench.predict(noisy, ROW, ROW, **o)) for o in ({}, {"seed": 0}))
    assert (fresh[0] != fresh[1]).any() and seeded[0] == pytest.approx(seeded[1])


def test_a_certified_model_is_not_compressed(bench, noisy):
    refused = bench.api.post("/jobs", json={"kind": "compress", "model_id": noisy["model_id"]})
    assert refused.status_code == 422 and "void its certificate" in refused.json()["detail"]


def test_each_job_on_the_same_rows_gets_less_of_delta(bench):
    table = shops(seed=8).select(*ROW, "label")
    first, resplit = (bench.upload(table, target="label", seed=seed) for seed in (0, 1))
    keyed = {"json": {"kind": "certify", "dataset_id": first}, "headers": {"Idempotency-Key": "k"}}
    cancelled, repeat = (ok(bench.api.post("/jobs", **keyed)) for _ in range(2))
    bench.api.post(f"/jobs/{cancelled['id']}/cancel")

    job = bench.train(resplit, kind="certify", method="hold_out", **QUICK)

    assert [each["certify_number"] for each in (cancelled, repeat, job)] == [1, 1, 2]
    assert {c["name"]: c["nats"] for c in job["result"]["costs"]}["Repeats"] == log(6)


def test_simultaneous_jobs_get_different_numbers(service):
    spec = {"kind": "certify", "method": "hold_out", "training": {"max_epochs": 1}}
    dataset_id = service.sample("wine")
    with ThreadPoolExecutor(4) as threads:
        job_ids = list(threads.map(lambda _: service.submit(dataset_id, **spec), range(4)))

    jobs = [service.wait_for_job(job_id) for job_id in job_ids]

    assert {job["state"] for job in jobs} == {"succeeded"}
    assert len({job["certify_number"] for job in jobs}) == 4


@pytest.mark.parametrize(
    ("data", "fields", "words"),
    [
        ({"time_column": "opened"}, {}, "split by time"),
        ({"rows": 15}, {}, "a certificate needs 16"),
        ({}, {"clip": 1}, "clip limits a regression"),
        ({}, {"network": {"type": "lenet5"}}, "is for images"),
        ({}, {"network": {"hidden": [10**6] * 3}}, "too large for memory"),
        ({}, {"method": "hold_out", "prior": "data_free"}, "no data-free form"),
        ({}, {"prior": "data_free", "regularizers": [{"type": "l2"}]}, "Leave the regularizers"),
        ({}, {"prior": "data_free", "training": {"optimizer": "sgd"}}, "Leave the optimizer"),
        (None, {"prior": "data_free", "network": {"type": "resnet"}}, "keeps statistics"),
        (None, {"network": {"type": "pretrained"}}, "not allowed on this server"),
        (None, {"training": {"optimizer": "muon"}}, "With the lenet5"),
    ],
)
def test_what_cannot_be_certified_is_refused_at_submission(bench, data, fields, words):
    if data is None:
        dataset_id = bench.upload(npz(**pictures(40)), "images.npz")
    else:
        options = dict(data)
        dataset_id = bench.upload(TABLE.head(options.pop("rows", 60)), target="label", **options)

    refused = submit(bench, dataset_id, **fields)

    assert refused.status_code == 422 and words in refused.json()["detail"]


def test_verify_takes_an_id_a_bundle_or_a_certificate(run, noisy):
    model_id = noisy["model_id"]
    TABLE.write_csv("renamed.csv")
    TABLE.head(599).write_csv("short.csv")
    run("download", model_id, "-o", "model.zip")
    run("download", model_id, "--format", "certificate", "-o", "own.json")
    Path("other.json").write_text(
        json.dumps(json.loads(Path("own.json").read_bytes()) | {"bound": 0})
    )

    for words in (
        [model_id],
        ["own.json"],
        [model_id, "renamed.csv"],
        ["model.zip", "renamed.csv"],
    ):
        done = run("verify", *words)
        assert done.exit_code == 0 and "Verified. With 95%" in done.stdout
        assert "Not checked: That the prior was trained only" in done.stdout
    for words in (
        ["other.json"],
        ["model.zip", "short.csv"],
        ["model.zip", "renamed.csv", "--certificate", "other.json"],
    ):
        done = run("verify", *words)
        assert done.exit_code == 1 and "FAILED" in done.stdout
    with pytest.raises(InvalidInput, match="A bundle holds no data"):
        run("verify", "model.zip")


def test_a_model_without_a_certificate_says_so(run, bench, noisy):
    with pytest.raises(Conflict, match="has no certificate"):
        run("verify", bench.train(noisy["dataset_id"])["model_id"])


def test_the_command_certifies_a_file(embedded_service, tmp_path):
    TABLE.write_csv(path := tmp_path / "shops.csv")
    options = ["--target", "label", "--hidden", "8", "--max-epochs", "3", "--confidence", "0.9"]

    done = run_justright("certify", path, *options, env=embedded_service.env)

    assert done.returncode == 0, done.stderr
    assert "PAC-Bayes, learnt prior" in done.stdout and "With 90% confidence" in done.stdout
