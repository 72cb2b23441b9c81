"""Run schemathesis on a server that holds one of everything. It has no worker, so no job runs.

A long run: python -m tests.fuzz.fuzzing --max-examples 100
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.models.helpers import ROW, Bench, ok, shops
from tests.support.processes import environment
from tests.support.service import Server

HERE = Path(__file__).parent


def seed(bench: Bench) -> dict:
    def finished(**spec):
        job_id = ok(bench.api.post("/jobs", json=spec))["id"]
        while queued := bench.queued(job_id):
            bench.runner.run(queued[0])
        job = bench.get(f"/jobs/{job_id}")
        assert job["state"] == "succeeded", job["error"]
        return job

    datasets = [bench.get(f"/datasets/{bench.shops(target)}") for target in ("label", "sales")]
    first, second = (dataset["id"] for dataset in datasets)
    tiny = {"network": {"hidden": [4]}, "training": {"max_epochs": 2}}
    jobs = [
        finished(dataset_id=first, regularizers=[{"type": "dropout"}], **tiny),
        finished(dataset_id=second, kind="study", vary={"l2.strength": [0, 1]}, seeds=2, **tiny),
        finished(dataset_id=first, kind="certify", method="hold_out", **tiny),
    ]
    spare = finished(dataset_id=bench.shops("label", seed=1), **tiny)
    return {
        "real": {
            "dataset_id": [first, second],
            "upload_id": [dataset["upload_id"] for dataset in datasets],
            "job_id": [job["id"] for job in jobs],
            "run_id": [job["runs"][0]["id"] for job in jobs],
            "model_id": [job["model_id"] for job in jobs],
            "name": ["noisy"],
        },
        "spare": {
            "dataset_id": spare["dataset_id"],
            "job_id": spare["id"],
            "model_id": spare["model_id"],
            "token_id": ok(bench.api.post("/tokens", json={"name": "spare"}))["id"],
        },
        "body": {
            "dataset_id": first,
            "model_id": jobs[0]["model_id"],
            "run_ids": [jobs[0]["runs"][0]["id"]],
            "rows": [ROW],
            "target": ["label"],
            "file": shops().head(80).write_csv(),
        },
    }


def fuzz(folder: Path, *options: str) -> subprocess.CompletedProcess:
    with Bench(folder / "home") as bench:
        seeds, authorization = seed(bench), bench.api.headers["authorization"]
    with Server({"JUSTRIGHT_HOME": str(folder / "home"), "JUSTRIGHT_LOG_LEVEL": "error"}) as server:
        command = [
            *(
                sys.executable,
                "-m",
                "schemathesis.cli",
                "--config-file",
                HERE / "schemathesis.toml",
            ),
            *("run", f"{server.url}/openapi.json", "--header", f"Authorization: {authorization}"),
        ]
        variables = {"SCHEMATHESIS_HOOKS": str(HERE / "hooks.py"), "FUZZ_SEEDS": json.dumps(seeds)}
        return subprocess.run([*command, *options], cwd=folder, env=environment(variables))


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(fuzz(Path(scratch), *sys.argv[1:]).returncode)
