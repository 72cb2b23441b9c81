"""What checkpoints cost, and how soon a job stops after a cancel, or goes on after a kill."""

import argparse
import random
import shutil
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.common import describe_hardware, print_table
from justright.pipeline.training import warm_up
from justright.views import FINISHED
from justright.worker.checkpoints import TaskCheckpoints
from tests.models.helpers import Bench, ok
from tests.service.helpers import ENDLESS
from tests.support.cluster import Cluster
from tests.support.waiting import wait_until

TRAINING_SECONDS = 12
CANCELS = 4


def endless_jobs(http, archive):
    noisy = ok(http.post("/samples/noisy"))["id"]
    images = ok(http.post("/datasets", files={"file": (archive.name, archive.read_bytes())}))["id"]
    wide = {"network": {"hidden": [1024] * 3}, "seeds": 1, "vary": {"dropout.rate": [0.2]}}
    return {
        "`train`, MLP 128 × 2": {"dataset_id": noisy, **ENDLESS},
        "`study`, a pack of 2 MLPs 1024 × 3": {"kind": "study", "dataset_id": noisy}
        | wide
        | ENDLESS,
        "`train`, LeNet-5": {"dataset_id": images, "network": {"type": "lenet5"}, **ENDLESS},
    }


def checkpoint_share(bench, spec):
    """Of the time from the first checkpoint's end to the last one's, with the flush to disk."""
    save, spans = TaskCheckpoints.save, []

    def timed(*arguments):
        began = time.perf_counter()
        save(*arguments)
        if not bench.runner.shutting_down:
            spans.append((began, time.perf_counter()))
        is_enough = len(spans) > 3 and spans[-1][1] - spans[0][1] > TRAINING_SECONDS
        bench.runner.shutting_down = is_enough

    job_id = ok(bench.api.post("/jobs", json=spec))["id"]
    with patch.object(TaskCheckpoints, "save", timed):
        bench.runner.run(bench.queued(job_id)[0])
    bench.runner.shutting_down = False
    bench.api.post(f"/jobs/{job_id}/cancel")
    saving = sum(end - start for start, end in spans[1:])
    return f"{1000 * saving / len(spans[1:]):.0f}", f"{saving / (spans[-1][1] - spans[0][1]):.1%}"


def slowest_cancel(cluster, spec, rng):
    """From the request to the job's end, with its model. In between, the job is resumed."""
    server, seconds = cluster.server, []
    job_id = ok(server.http.post("/jobs", json=spec))["id"]
    for _ in range(CANCELS):
        server.http.post(f"/jobs/{job_id}/resume")
        wait_until(lambda: cluster.holder(job_id), "the job to start")
        time.sleep(rng.uniform(0.5, 4))
        began = time.perf_counter()
        server.http.post(f"/jobs/{job_id}/cancel")
        job = wait_until(
            lambda: (job := server.job(job_id))["state"] in FINISHED and job, "its end"
        )
        seconds.append(time.perf_counter() - began)
        if job["state"] != "cancelled":
            break
    return f"{max(seconds):.1f}"


def seconds_to_recover(cluster, spec):
    """From a kill -9 of the only worker to a new point."""
    server = cluster.server
    job_id = ok(server.http.post("/jobs", json=spec))["id"]
    wait_until(lambda: cluster.checkpoints(job_id), "a checkpoint")
    cluster.processes()[0].kill()
    began = time.perf_counter()
    time.sleep(1)
    epoch = server.job(job_id)["runs"][0]["epoch"]
    wait_until(lambda: server.job(job_id)["runs"][0]["epoch"] > epoch, "a new point")
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("idx", help="A folder with MNIST's four files.")
    folder, rng = parser.parse_args().idx, random.Random(0)
    print(describe_hardware())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        archive = Path(shutil.make_archive(str(scratch / "images"), "zip", folder))
        warm_up("cpu", 1)
        with Bench(scratch / "bench") as bench:
            specs = endless_jobs(bench.api, archive)
            shares = ([job, *checkpoint_share(bench, spec)] for job, spec in specs.items())
            print_table(["Job", "A checkpoint, ms", "Share of the time"], shares)
        with Cluster(
            scratch / "cluster", "services", 1, {"JUSTRIGHT_LOG_LEVEL": "error"}
        ) as cluster:
            server = cluster.server
            specs, noisy = endless_jobs(server.http, archive), server.sample()
            model_id = server.wait_for_job(server.submit(noisy))["model_id"]
            specs |= {
                "`auto`": {"kind": "auto", "dataset_id": noisy, "time_budget_s": 120},
                "`compress`": {"kind": "compress", "model_id": model_id},
                "`certify`": {"kind": "certify", "dataset_id": noisy},
            }
            cancels = ([job, slowest_cancel(cluster, spec, rng)] for job, spec in specs.items())
            print_table(["Job", "Slowest cancel, s"], cancels)
            seconds = seconds_to_recover(cluster, next(iter(specs.values())))
            print(f"A new point {seconds:.0f} s after a kill of the only worker")


if __name__ == "__main__":
    main()
