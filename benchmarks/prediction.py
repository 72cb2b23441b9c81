"""Prediction through HTTP, test calibration, and the time that a delivery takes.

python -m benchmarks.prediction [TABLE:TARGET[:SPLIT_COLUMN] ...]
"""

import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.common import describe_hardware, generated_table, print_table
from justright.analysis.held_out import HeldOut
from justright.data.building import build_dataset
from justright.data.loading import load_training_data
from justright.pipeline.delivery import deliver
from justright.pipeline.finishing import HELD_OUT_FILE, FinishedRun, JobRuns
from justright.pipeline.training import train_on, warm_up
from justright.spec.datasets import DatasetOptions
from justright.spec.runs import RunSpec
from tests.support.service import Service

FILE_ROWS = 100_000


def timed(work, repeats):
    """Median wall and processor milliseconds. The second does not grow on a busy machine."""
    walls, processors = [], []
    for _ in range(repeats):
        wall, processor = time.perf_counter(), time.process_time()
        work()
        walls.append(1000 * (time.perf_counter() - wall))
        processors.append(1000 * (time.process_time() - processor))
    return median(walls), median(processors)


def through_http(service, path, target, split_column=None):
    def post(address, **body):
        return service.http.post(address, **body).raise_for_status()

    options = {"target": target} | ({"split_column": split_column} if split_column else {})
    dataset = post("/datasets", files={"file": Path(path).read_bytes()}, data=options).json()
    model = f"/models/{service.wait_for_job(service.submit(dataset['id']))['model_id']}"
    score = post(f"{model}/test").json()
    table = pl.read_csv(path, infer_schema_length=None).drop(target)
    rows = iter(table.sample(300, with_replacement=True, seed=0).to_dicts())
    one, _ = timed(lambda: post(f"{model}/predict", json={"rows": [next(rows)]}), 300)
    content = table.sample(FILE_ROWS, with_replacement=True, seed=0).write_csv().encode()
    many, _ = timed(lambda: post(f"{model}/predict", files={"file": content}), 3)
    calibration = (
        f"coverage {score['coverage']:.1%}" if score["targets"] else f"ECE {score['ece']:.3f}"
    )
    name = Path(path).name.partition(".")[0]
    return name, f"{one:.1f}", f"{many / 1000:.2f}", f"{score['rows']:,}", calibration


def deliveries(path, folder):
    """One trained MLP, then 100 copies that each bring 40,000 held-out rows."""
    folder.mkdir()
    dataset = build_dataset(path, path.name, DatasetOptions(target="y"), folder)
    spec = RunSpec(training={"max_epochs": 2})
    *_, done = train_on([spec], load_training_data(folder), warm_up("cpu", 1))
    run = FinishedRun("0", spec, done.outcome, done.files.__getitem__)
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(40_000, 2)).astype(np.float32)
    held_out = HeldOut(
        np.arange(40_000), logits, (logits + rng.gumbel(size=logits.shape)).argmax(1)
    )
    files = {**done.files, HELD_OUT_FILE: held_out.to_bytes()}
    copies = [replace(run, id=str(place), read=files.__getitem__) for place in range(100)]
    for title, runs in (("One MLP", [run]), ("100 MLPs, 40,000 held-out rows", copies)):
        trained, members = JobRuns(dataset, folder, runs), {run.id: 1 for run in runs}
        wall, processor = timed(lambda t=trained, m=members: deliver(t, m, "model"), 5)
        yield title, f"{wall:.0f}", f"{processor:.0f}"


def main():
    print(describe_hardware())
    with TemporaryDirectory() as scratch:
        path, rows = Path(scratch, "generated.csv"), generated_table(rows=12_000).train
        pl.DataFrame(rows.x.round(4)).with_columns(y=rows.y).write_csv(path)
        print_table(
            ["Delivery", "Wall ms", "Processor ms"], deliveries(path, Path(scratch, "data"))
        )
        tables = [(path, "y"), *(argument.split(":") for argument in sys.argv[1:])]
        with Service({"JUSTRIGHT_HOME": f"{scratch}/home"}) as service:
            header = ["Table", "One row, ms", f"{FILE_ROWS:,} rows, s", "Test rows", "On them"]
            print_table(header, (through_http(service, *table) for table in tables))


if __name__ == "__main__":
    main()
