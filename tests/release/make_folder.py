"""Make the data folder that every later release must open, and record what it answered.

Run `python -m tests.release.make_folder`. It replaces the folder of the current version only.
"""

import json
import shutil
import tempfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.datasets import load_digits

from justright.auto.settings import Setting
from justright.store import tables, workers
from tests.models.helpers import Bench, npz, ok
from tests.release.helpers import (
    FOLDERS,
    LONGER,
    SMALL,
    answers_of,
    at_epoch,
    copy_sqlite,
    work_off,
)
from tests.service.helpers import WORKER, toy_csv
from tests.support.waiting import wait_until


def _succeeded(bench, **spec) -> dict:
    job = work_off(bench, ok(bench.api.post("/jobs", json=spec))["id"])
    assert job["state"] == "succeeded", job["error"]
    return job


def _narrow(setting, *fold, run=Setting.run):
    """At their usual width, auto's networks would take megabytes."""
    return run(replace(setting, shape=replace(setting.shape, width=4)), *fold)


def _fill(bench) -> None:
    table = bench.upload(toy_csv(), "table.csv", target="label")
    pixels, classes = load_digits(n_class=2, return_X_y=True)
    arrays = npz(x=pixels[:80].reshape(-1, 8, 8).astype(np.uint8), y=classes[:80])
    images = bench.upload(arrays, "digits.npz")

    trained = _succeeded(bench, dataset_id=table, **SMALL)
    ok(bench.reveal(trained))
    _succeeded(bench, dataset_id=images, **SMALL | {"network": {"type": "linear"}})
    _succeeded(bench, kind="study", dataset_id=table, vary={"l2.strength": [1]}, seeds=2, **SMALL)
    with patch.object(Setting, "run", _narrow):
        _succeeded(bench, kind="auto", dataset_id=table, time_budget_s=2)
    _succeeded(bench, kind="compress", model_id=trained["model_id"], effort=0.05)
    _succeeded(bench, kind="certify", dataset_id=table, method="hold_out", **SMALL)
    _succeeded(bench, kind="lesson", lesson={"type": "goldilocks", "max_order": 3})

    def cancel(recorder):
        with bench.services.engine.begin() as tx:
            workers.beat(tx, replace(WORKER, id=bench.runner.worker_id))
        ok(bench.api.post(f"/jobs/{job_id}/cancel"))
        wait_until(lambda: recorder.should_stop, "the worker to hear of the cancel")

    job_id = bench.submit(table, **LONGER)
    with at_epoch(10, cancel):
        assert work_off(bench, job_id)["state"] == "cancelled"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, kept = Path(scratch, "home"), Path(scratch, "kept")
        with Bench(home) as bench:
            _fill(bench)
            answers = answers_of(bench)
            with bench.services.engine.begin() as tx:
                tx.execute(tables.credential.delete())
                tx.execute(tables.worker.delete())

        shutil.copytree(home / "artifacts", kept / "artifacts")
        copy_sqlite(home, kept / "justright.db")
        (kept / "answers.json").write_text(json.dumps(answers))
        for file in filter(Path.is_file, kept.rglob("*")):
            for private in (scratch, str(Path.cwd())):
                assert private.encode() not in file.read_bytes(), f"{file} holds {private}"
        name = str(FOLDERS / version("justright"))
        archive = Path(shutil.make_archive(name, "xztar", kept, owner="root", group="root"))
    print(f"Wrote {archive}: {archive.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
