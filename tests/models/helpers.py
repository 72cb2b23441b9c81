"""A server and a worker in this process, and the data that they are given."""

import io
import zipfile
from datetime import date, timedelta

import numpy as np
import polars as pl
from fastapi.testclient import TestClient
from PIL import Image

from justright.app.main import create_app
from justright.pipeline.training import Machine
from justright.store import migrate, tasks, tokens
from justright.worker.runner import Runner
from tests.support.service import settings_from

QUICK = {"max_epochs": 8, "learning_rate": 0.01, "batch_size": 64, "precision": "fp32"}
ROW = {"size": 1.5, "age": 3, "town": "north", "opened": "2021-03-04"}


class Bench:
    def __init__(self, home, **env) -> None:
        settings = settings_from({"JUSTRIGHT_HOME": str(home), **env})
        self.backbone = home / "backbone"
        settings.backbones = [str(self.backbone)]
        app = create_app(settings)
        self.services = shared = app.state.services
        migrate.upgrade(shared.engine)
        headers = {"Authorization": f"Bearer {tokens.create_token(shared.engine, 'tests')}"}
        self.api = TestClient(app, base_url="http://127.0.0.1:8000/api/v1", headers=headers)
        self.runner = Runner(
            settings,
            shared.engine,
            shared.artifacts,
            shared.dispatcher,
            Machine("cpu", 1, 2**33),
            "w",
        )

    def __enter__(self):
        self.api.__enter__()
        return self

    def __exit__(self, *details):
        self.api.__exit__(*details)
        self.services.engine.dispose()

    def get(self, path, **options):
        return ok(self.api.get(path, **options))

    def upload(self, content, name="shops.csv", **options) -> str:
        content = content.write_csv().encode() if isinstance(content, pl.DataFrame) else content
        return ok(self.api.post("/datasets", files={"file": (name, content)}, data=options))["id"]

    def shops(self, *targets, seed=0) -> str:
        table = shops(seed=seed).select(*ROW, "split", *targets)
        return self.upload(table, target=list(targets), split_column="split")

    def submit(self, dataset_id, **spec) -> str:
        defaults = {"network": {"hidden": [16, 16]}, "training": QUICK}
        return ok(self.api.post("/jobs", json={"dataset_id": dataset_id, **defaults, **spec}))["id"]

    def queued(self, job_id) -> list[str]:
        with self.services.engine.begin() as tx:
            return tasks.queued_of_job(tx, job_id)

    def train(self, dataset_id, **spec) -> dict:
        job_id = self.submit(dataset_id, **spec)
        self.runner.run(*self.queued(job_id))
        job = self.get(f"/jobs/{job_id}")
        assert job["state"] == "succeeded", job["error"]
        return job

    def model(self, job) -> dict:
        return self.get(f"/models/{job['model_id']}")

    def combine(self, *jobs, **fields):
        run_ids = [job["runs"][0]["id"] for job in jobs]
        return self.api.post("/models", json={"run_ids": run_ids, **fields})

    def reveal(self, job):
        return self.api.post(f"/models/{job['model_id']}/test")

    def predict(self, job, *rows, **options):
        return self.api.post(f"/models/{job['model_id']}/predict", json={"rows": rows, **options})

    def predict_file(self, job, content, name="new.csv", **options):
        content = content.write_csv() if isinstance(content, pl.DataFrame) else content
        files = {"file": (name, content)}
        return self.api.post(f"/models/{job['model_id']}/predict", files=files, data=options)

    def download(self, job) -> bytes:
        return self.api.get(f"/models/{job['model_id']}/download").raise_for_status().content


def ok(response):
    assert response.is_success, response.text
    return response.json()


def numbers(response) -> np.ndarray:
    """(rows, outputs) of an answer."""
    found = [each.get("probabilities", each.get("value")) for each in ok(response)["predictions"]]
    return np.array([list(each.values()) if isinstance(each, dict) else [each] for each in found])


def splits(rows):
    return np.array(["train", "train", "train", "validation", "test"])[np.arange(rows) % 5]


def shops(rows=600, seed=0) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    size, age, town = rng.normal(size=rows), rng.normal(5, 2, rows), rng.integers(3, size=rows)
    signal = size + town - 1 + rng.normal(0, 0.4, rows)
    return pl.DataFrame(
        {
            "size": size.round(4),
            "age": pl.Series(np.where(rng.random(rows) < 0.1, np.nan, age.round(2))).fill_nan(None),
            "town": np.array(["north", "south", "west"])[town],
            "opened": [
                str(date(2020, 1, 1) + timedelta(int(d))) for d in rng.integers(900, size=rows)
            ],
            "split": splits(rows),
            "label": np.array(["low", "mid", "top"])[np.digitize(signal, [-0.6, 0.6])],
            "sales": (5000 + 800 * signal).round(2),
            "staff": (age + rng.normal(size=rows)).round(2),
        }
    )


def pictures(side, rows=60):
    """Colour images that are bright at the top or at the bottom: file name to PNG."""
    rng, files = np.random.default_rng(0), {}
    for row, split in enumerate(splits(rows)):
        pixels = rng.integers(160, size=(side, side + 3, 3), dtype=np.uint8)
        pixels[slice(side // 2) if row % 2 else slice(side // 2, None)] += 40
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        files[f"{split}/{'top' if row % 2 else 'bottom'}/{99 - row}.png"] = file.getvalue()
    return files


def zipped(files) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, file in files.items():
            archive.writestr(name, file)
    return content.getvalue()


def npz(**arrays) -> bytes:
    np.savez(content := io.BytesIO(), **arrays)
    return content.getvalue()
