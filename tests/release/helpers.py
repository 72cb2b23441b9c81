"""Stop a job half-way, copy its store, and compare what the copy answers."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from justright.pipeline.events import EpochDone
from justright.worker.reporter import StoreReporter
from tests.data.images import encoded
from tests.models.helpers import numbers

FOLDERS = Path(__file__).parent / "folders"
SMALL = {"network": {"type": "mlp", "hidden": [8]}, "training": {"max_epochs": 12}}
LONGER = SMALL | {"training": {"max_epochs": 30}, "early_stopping": {"patience": 30}}
ROWS = [{"x": 3, "group": "a"}, {"x": 55, "group": "b"}, {"x": None, "group": "new"}]


@contextmanager
def at_epoch(epoch: int, action):
    """Have training wait there for action(recorder)."""
    report = StoreReporter.report

    def interrupted(reporter, run_id, event):
        report(reporter, run_id, event)
        if isinstance(event, EpochDone) and event.point.epoch == epoch:
            action(reporter._recorder)

    with patch.object(StoreReporter, "report", interrupted):
        yield


def work_off(bench, job_id: str) -> dict:
    while task_ids := bench.queued(job_id):
        bench.runner.run(task_ids[0])
    return bench.get(f"/jobs/{job_id}")


def copy_sqlite(home: Path, file: Path) -> None:
    with closing(sqlite3.connect(home / "justright.db")) as database:
        database.execute("VACUUM INTO ?", [str(file)])


def answers_of(bench) -> dict:
    """Each job's state and summary, each dataset's test reveals and each model's predictions."""
    datasets = {each["id"]: bench.get(f"/datasets/{each['id']}") for each in bench.get("/datasets")}

    def predict(model):
        job = {"model_id": model["id"]}
        if datasets[model["dataset_id"]]["thumbnails"]:
            return bench.predict_file(job, encoded(15 * np.eye(8, dtype=np.uint8)), "one.png")
        return bench.predict(job, *ROWS)

    return {
        "jobs": {
            job["id"]: [job["kind"], job["state"], job["result"] and job["result"]["summary"]]
            for job in bench.get("/jobs")
        },
        "reveals": {key: [each["error"] for each in datasets[key]["reveals"]] for key in datasets},
        "predictions": {
            each["id"]: numbers(predict(each)).tolist() for each in bench.get("/models")
        },
    }
