"""Drive the queue by hand, with no worker, and read what the API sends."""

import json
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp
from threading import Barrier
from typing import Any, NamedTuple

import pytest
from sqlalchemy import update

from justright.curve import Point, RunOutcome
from justright.data.info import DatasetInfo, Splits
from justright.results import TrainResult
from justright.spec.jobs import TrainJob
from justright.spec.runs import RunSpec
from justright.store import (
    curves,
    datasets,
    jobs,
    lifecycle,
    progress,
    runs,
    tables,
    tasks,
    workers,
)
from justright.store.artifacts import Artifacts
from justright.store.sql import now

sqlite_only = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)

DATASET = DatasetInfo(
    id="toy",
    name="toy.csv",
    task="classification",
    rows=100,
    columns=[],
    warnings=[],
    targets=["y"],
    classes=["no", "yes"],
    splits=Splits(train=70, validation=15, test=15),
    input_shape=[2],
)
SPEC = TrainJob(dataset_id=DATASET.id)
ENDLESS = {"training": {"max_epochs": 1_000_000}, "early_stopping": {"patience": 1_000_000}}
WORKER = workers.Worker("worker", "gpu-host", pid=1, device="cpu", threads=1, memory_bytes=2**33)


def a_point(epoch: int, **figures: Any) -> Point:
    scores = {
        "val_loss": 1 / epoch,
        "calibrated_loss": 1 / epoch,
        "val_error": 0.1,
        "best_epoch": epoch,
    }
    return Point(epoch=epoch, seconds=epoch / 10, **{**scores, **figures})


def an_outcome(stop_reason: str = "epoch_limit", stopped_epoch: int = 1) -> RunOutcome:
    return RunOutcome(
        stop_reason=stop_reason,
        stopped_epoch=stopped_epoch,
        best=a_point(1),
        device="cpu",
        precision="fp32",
        parameters=6,
        train_rows=10,
    )


RESULT = TrainResult(summary="Done.", best=a_point(1))


class Queue:
    """Each method is one transaction, as a server or a worker would run it."""

    def __init__(self, db, settings) -> None:
        self.db = db
        source = Path(mkdtemp(dir=settings.folder("tmp")))
        datasets.add(db, Artifacts(settings), DATASET, source)
        source.rmdir()

    def do(self, query, *arguments):
        with self.db.begin() as tx:
            return query(tx, *arguments)

    def submit(self, packs: Iterable[int] = (1,)) -> str:
        """A job with packs of these sizes."""
        planned = [[RunSpec(seed=seed) for seed in range(size)] for size in packs]
        return self.do(jobs.create, SPEC, planned).id

    def job(self, job_id: str):
        return self.do(jobs.get, job_id)

    def queued(self, job_id: str) -> list[str]:
        return self.do(tasks.queued_of_job, job_id)

    def claim(self, job_id: str) -> tasks.Lease:
        self.do(workers.beat, WORKER)
        return self.do(tasks.take, self.queued(job_id)[0], WORKER.id, 600)

    def run_ids(self, lease: tasks.Lease) -> list[str]:
        return [run.id for run in self.do(runs.stored_of_task, lease.task_id)]

    def record(self, lease: tasks.Lease, *epochs: int, **figures: Any) -> bool:
        batch = [
            progress.NewPoint(run_id, a_point(epoch, **figures))
            for epoch in epochs
            for run_id in self.run_ids(lease)
        ]
        return self.do(progress.record, lease, batch)

    def complete_pack(self, lease: tasks.Lease, stop_reason: str = "epoch_limit") -> None:
        epochs = {run.id: run.epoch or 1 for run in self.job(lease.job_id).runs}
        ends = [
            progress.RunEnded(run, an_outcome(stop_reason, epochs[run]), {})
            for run in self.run_ids(lease)
        ]
        self.do(progress.record, lease, ends)
        self.do(tasks.complete, lease)

    def finish(self, job_id: str) -> None:
        self.do(tasks.complete, self.claim(job_id), RESULT)

    def cancel(self, job_id: str) -> None:
        self.do(lifecycle.cancel, job_id)

    def curve(self, job_id: str) -> dict[str, list]:
        return self.do(curves.get, self.job(job_id).runs[0].id)

    def expire_leases(self) -> None:
        self.do(lambda tx: tx.execute(update(tables.task).values(lease_expires_at=now(-1))))

    def silence_workers(self) -> None:
        self.do(lambda tx: tx.execute(update(tables.worker).values(heartbeat_at=now(-60))))


def at_once(*calls) -> list:
    """Run the calls in threads that start together, and give their results."""
    start = Barrier(len(calls))

    def run(call):
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def _refuse(constant: str) -> None:
    raise AssertionError(f"{constant} is not JSON")


def strict_json(text: str) -> Any:
    return json.loads(text, parse_constant=_refuse)


class Event(NamedTuple):
    name: str
    id: int | None
    data: dict[str, Any]


def parse_events(lines: Iterable[str]) -> Iterator[Event]:
    fields = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif "event" in fields:
            number = int(fields["id"]) if "id" in fields else None
            yield Event(fields["event"], number, strict_json(fields["data"]))
            fields = {}


def epochs_in(events: Iterable[Event]) -> list[int]:
    return [event.data["epoch"] for event in events if event.name == "point"]


def bearer(token) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def problem_of(response, status: int) -> dict[str, Any]:
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()


def toy_csv(rows: int = 120) -> bytes:
    lines = [
        f"{i * 37 % 101},{'ab'[i % 3 == 0]},{'yes' if i * 37 % 101 > 50 else 'no'}"
        for i in range(rows)
    ]
    return "\n".join(["x,group,label", *lines]).encode()
