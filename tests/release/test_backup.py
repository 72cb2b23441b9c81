"""The backup and restore of docs/deploy.md, taken in the middle of a job."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest

from justright.store import sweeping, tables
from justright.store.sql import now
from justright.worker import checkpoints
from tests.models.helpers import Bench, ok
from tests.release.helpers import LONGER, SMALL, answers_of, at_epoch, copy_sqlite, work_off
from tests.service.helpers import toy_csv
from tests.support.backends import require_program
from tests.support.waiting import wait_until


class DataFolder:
    def __init__(self, home):
        self.home, self.files, self.env = home, home / "artifacts", {}
        home.mkdir()

    def save(self, file):
        copy_sqlite(self.home, file)

    def restore(self, file):
        shutil.copy(file, self.home / "justright.db")


class PostgresAndStore:
    def __init__(self, home, url):
        self.home, self.files, self._url = home, home.with_suffix(".store"), url
        self.env = {"JUSTRIGHT_DATABASE_URL": url, "JUSTRIGHT_STORAGE_URL": str(self.files)}

    def save(self, file):
        self._run("pg_dump", "--format=custom", f"--file={file}")

    def restore(self, file):
        self._run("pg_restore", "--no-owner", "--single-transaction", file)

    def _run(self, name, *arguments):
        program = require_program(name, "postgresql-client")
        subprocess.run([program, f"--dbname={self._url}", *arguments], check=True)


@pytest.fixture(params=["embedded", "postgres"])
def new_store(request, tmp_path):
    @contextmanager
    def new(name):
        if request.param == "embedded":
            yield DataFolder(tmp_path / name)
        else:
            with request.getfixturevalue("postgres_server").database() as url:
                yield PostgresAndStore(tmp_path / name, url)

    return new


def test_a_backup_restores_every_answer_and_finishes_the_job(new_store, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoints, "_MOST_SHARE_OF_TIME", 1)

    with new_store("old") as old, Bench(old.home, **old.env) as bench:

        def back_up(recorder):
            wait_until(lambda: not recorder.is_behind, "a checkpoint to be named")
            old.save(tmp_path / "database")
            shutil.copytree(old.files, tmp_path / "at once")

        dataset_id = bench.upload(toy_csv(), target="label")
        ok(bench.reveal(bench.train(dataset_id, **SMALL)))
        job_id, token = bench.submit(dataset_id, **LONGER), bench.api.headers["authorization"]
        with at_epoch(20, back_up):
            unbroken = work_off(bench, job_id)
        # By now the checkpoints that the saved database names are gone.
        shutil.copytree(old.files, tmp_path / "much later")
        expected, curve = answers_of(bench), f"/runs/{unbroken['runs'][0]['id']}/curve"
        losses = bench.get(curve)["val_loss"]

    for files, has_checkpoint in [("at once", True), ("much later", False)]:
        with new_store(f"restored {files}") as new:
            new.restore(tmp_path / "database")
            shutil.copytree(tmp_path / files, new.files)
            with Bench(new.home, **new.env) as bench:
                bench.api.headers["authorization"] = token
                assert bench.get(f"/jobs/{job_id}")["state"] == "running"
                with bench.services.engine.begin() as tx:
                    tx.execute(tables.task.update().values(lease_expires_at=now(-1)))
                sweeping.requeue_expired(bench.services.engine, max_attempts=3)

                (run,) = work_off(bench, job_id)["runs"]

                assert (run["resumed_from_epoch"] > 0) == has_checkpoint
                assert bench.get(curve)["val_loss"] == losses
                found = answers_of(bench)
        assert (found["jobs"], found["reveals"]) == (expected["jobs"], expected["reveals"])
        assert sorted(found["predictions"].values()) == sorted(expected["predictions"].values())
