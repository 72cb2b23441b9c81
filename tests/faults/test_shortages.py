"""Real workers that run out of disk or memory, or hang."""

import os
from contextlib import ExitStack

import psutil
import pytest

from tests.service.helpers import ENDLESS, problem_of
from tests.support.cluster import Cluster, limited, signal_trainer
from tests.support.waiting import wait_until

# A limit on the size of a file needs no mount. The database and the logs stay below this one.
ROOM = 12 * 2**20
LARGER_THAN_ROOM = {"network": {"hidden": [1800, 1800]}}


def test_a_full_disk_stops_no_training_and_fails_a_result_until_there_is_room(cluster):
    server, wine = cluster.server, cluster.server.sample("wine")
    with limited(cluster.processes(), psutil.RLIMIT_FSIZE, ROOM):
        endless = server.submit(wine, **LARGER_THAN_ROOM, **ENDLESS)
        wait_until(lambda: "trains on without a checkpoint" in cluster.output(), "a failed write")
        epoch = server.job(endless)["runs"][0]["epoch"]
        wait_until(lambda: server.job(endless)["runs"][0]["epoch"] > epoch + 1, "more epochs")
        server.http.post(f"/jobs/{endless}/cancel")
        assert server.wait_for_job(endless)["state"] == "cancelled"

        # One pack would fit, and the study must not succeed on that one alone.
        vary = {"network.hidden": [[8], [1800, 1800]]}
        short = {"kind": "study", "vary": vary, "seeds": 1, "training": {"max_epochs": 1}}
        job = server.wait_for_job(server.submit(wine, **short))

    assert (job["state"], job["error"][:16]) == ("failed", "The disk is full")
    assert cluster.checkpoints(endless) == []
    files = (cluster.home / "artifacts").rglob("*")
    assert [path for path in files if path.stat().st_size == ROOM] == []
    server.http.post(f"/jobs/{job['id']}/resume")
    job = server.wait_for_job(job["id"])
    assert {job["state"], *(run["state"] for run in job["runs"])} == {"succeeded"}


def test_an_upload_to_a_full_disk_is_refused_with_the_cause(cluster):
    server = cluster.server
    before = server.http.get("/datasets").json()
    with limited([psutil.Process(server.process.pid)], psutil.RLIMIT_FSIZE, ROOM):
        file = {"file": ("large.csv", b"x,y\n" + b"1,2\n" * (ROOM // 4))}
        answer = server.http.post("/datasets", files=file, data={"target": "y"})
    assert "disk is full" in problem_of(answer, 507)["detail"]
    assert server.http.get("/datasets").json() == before


def test_a_pack_that_does_not_fit_in_memory_is_split_until_it_does(cluster):
    server, processes = cluster.server, cluster.processes()
    study = {"kind": "study", "vary": {"dropout.rate": [0.1]}, "seeds": 4}
    deep = {"network": {"hidden": [256] * 32}, "training": {"max_epochs": 1}}
    with ExitStack() as limits:
        for each in processes:
            room = each.memory_info().vms + 300 * 2**20
            limits.enter_context(limited([each], psutil.RLIMIT_AS, room))
        job_id = server.submit(server.sample("wine"), **study, **deep)
        wait_until(lambda: len(cluster.tasks(job_id)) > 2, "the pack to be split")
    job = server.wait_for_job(job_id)
    assert [run["state"] for run in job["runs"]] == ["succeeded"] * 8
    assert "ran out of memory" in cluster.output()


def test_a_pack_that_kills_two_workers_in_a_row_is_split(cluster):
    server = cluster.server
    study = {"kind": "study", "vary": {"dropout.rate": [0.1]}, "seeds": 1}
    job_id = server.submit(server.sample(), **study, **ENDLESS)
    wait_until(lambda: cluster.checkpoints(job_id), "a checkpoint")

    def kill_until_it_is_split():
        if len(cluster.tasks(job_id)) > 2:
            return True
        if holder := cluster.holder(job_id):
            signal_trainer(holder)
        return False

    def both_resumed():
        return all(run["resumed_from_epoch"] is not None for run in server.job(job_id)["runs"])

    wait_until(kill_until_it_is_split, "the pack to be split")
    wait_until(both_resumed, "both halves to resume")
    server.http.post(f"/jobs/{job_id}/cancel")
    for run in server.wait_for_job(job_id)["runs"]:
        epochs = server.http.get(f"/runs/{run['id']}/curve").json()["epoch"]
        assert epochs == list(range(1, run["epoch"] + 1))


@pytest.mark.parametrize("setup", ["embedded", "services"])
def test_a_hung_worker_is_replaced_and_its_job_fails_with_the_cause(tmp_path, setup):
    impatient = {"JUSTRIGHT_STALL_SECONDS": "3", "JUSTRIGHT_MAX_ATTEMPTS": "1"}
    with Cluster(tmp_path, setup, 1, impatient) as cluster:
        server, dataset_id = cluster.server, cluster.server.sample()
        # Opening a pipe that nobody writes to never returns, like a read from a dead disk.
        [folder] = (tmp_path / "artifacts/datasets").iterdir()
        folder.rename(whole := tmp_path / "whole")
        folder.mkdir()
        for file in whole.iterdir():
            os.mkfifo(folder / file.name)
        [hung] = cluster.processes()
        job = server.wait_for_job(server.submit(dataset_id, training={"max_epochs": 1}))
        assert (job["state"], "no progress for 3 s" in job["error"]) == ("failed", True)
        assert "load_training_data" in cluster.output()

        folder.rename(tmp_path / "pipes")
        whole.rename(folder)

        def resume():  # again, if a crowded machine makes it stall
            server.http.post(f"/jobs/{job['id']}/resume")
            return server.wait_for_job(job["id"])["state"] == "succeeded"

        wait_until(resume, "the job to succeed")
        assert not hung.is_running()
