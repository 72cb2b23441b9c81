"""Jobs of every kind under seeded faults, with real workers, Postgres and Redis.

Each job is compared with an unbroken one of the same spec. The seed fixes the jobs, the faults and
their order, but not the step that a fault hits.
"""

import argparse
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.common import describe_hardware, print_table
from justright.views import FINISHED
from tests.support.cluster import Cluster, limited, signal_trainer, traces

LEASE_SECONDS = 5
UNFINISHED_AT_ONCE = 9
STUCK_SECONDS = 180


def specs_of(server):
    noisy, wine, images = (server.sample(name) for name in ("noisy", "wine", "digit_images"))

    def train(dataset_id, epochs, *regularizers, **more):
        length = {"training": {"max_epochs": epochs}, "early_stopping": {"patience": epochs}}
        methods = [{"type": name} for name in regularizers]
        return {"dataset_id": dataset_id, "regularizers": methods, **length, **more}

    model_id = server.wait_for_job(server.submit(**train(wine, 20)))["model_id"]
    return [
        train(noisy, 60, "dropout", "weight_averaging"),
        train(noisy, 30, "mixup", "shrink_to_init"),
        train(noisy, 10, "dense_sparse_dense"),
        train(wine, 100, "weight_noise"),
        train(images, 5, "augment", network={"type": "lenet5"}),
        train(wine, 60, kind="study", seeds=2, vary={"network.hidden": [[32], [64]]}),
        train(noisy, 10, kind="study", seeds=2, vary={"dropout.rate": [0.2]}),
        {"kind": "compress", "model_id": model_id, "effort": 0.01},
        {"kind": "certify", "dataset_id": wine, "method": "hold_out"},
        {"kind": "auto", "dataset_id": wine, "time_budget_s": 2},
        {"kind": "lesson", "lesson": "goldilocks"},
    ]


class User:
    """Keeps the queue full, tries again when a request fails, and resumes what has stopped."""

    def __init__(self, server, specs):
        self._http, self._specs = server.http, specs
        self.job_ids, self.unfinished, self.cancels, self.errors = [], [], Counter(), Counter()
        self.succeeded_at = time.monotonic()

    @property
    def succeeded(self):
        return len(self.job_ids) - len(self.unfinished)

    def carry_on(self, seconds=0.0):
        until = time.monotonic() + seconds
        while True:
            with suppress(httpx.HTTPError):
                self._look_and_submit()
            time.sleep(0.3)
            if time.monotonic() > until:
                return

    def _look_and_submit(self):
        for job in self._http.get("/jobs", params={"limit": 60}).raise_for_status().json():
            if job["id"] in self.unfinished and job["state"] in FINISHED:
                self._deal_with(self._http.get(f"/jobs/{job['id']}").raise_for_status().json())
        while len(self.unfinished) < UNFINISHED_AT_ONCE and len(self.job_ids) < len(self._specs):
            number = len(self.job_ids)
            key = {"Idempotency-Key": str(number)}
            answer = self._http.post("/jobs", json=self._specs[number], headers=key)
            self.job_ids.append(answer.raise_for_status().json()["id"])
            self.unfinished.append(self.job_ids[-1])

    def _deal_with(self, job):
        if job["state"] == "succeeded":
            self.unfinished.remove(job["id"])
            self.succeeded_at = time.monotonic()
            return
        self._http.post(f"/jobs/{job['id']}/resume").raise_for_status()
        self.cancels[job["id"]] += job["state"] == "cancelled"
        self.errors.update([job["error"]] if job["error"] else [])


class Faults:
    """Each public method is one."""

    def __init__(self, cluster, user):
        self._cluster, self._user = cluster, user

    def _victim(self):
        return self._cluster.holder() or self._cluster.workers[0]

    def _running(self):
        return [job_id for job_id in self._user.unfinished if self._cluster.holder(job_id)]

    def kill_a_worker(self):
        signal_trainer(self._victim())

    def stop_a_worker(self):
        (victim := self._victim()).stop()
        victim.start()

    def freeze_a_worker(self):
        with self._cluster.frozen(self._victim()):
            self._user.carry_on(LEASE_SECONDS + 3)

    def damage_checkpoints_and_kill_a_worker(self):
        self.kill_a_worker()
        for job_id in self._user.unfinished:
            for path in self._cluster.checkpoints(job_id)[-1:]:
                with suppress(FileNotFoundError), path.open("r+b") as file:
                    file.write(b"damage")

    def kill_the_server(self):
        self._cluster.server.restart()

    def kill_everything(self):
        with self._cluster.after_a_power_cut():
            pass

    def empty_redis(self):
        self._cluster.redis.kill()
        self._user.carry_on(2)
        self._cluster.redis.start()

    def freeze_redis(self):
        self._cluster.redis.process.send_signal(signal.SIGSTOP)
        self._user.carry_on(5)
        self._cluster.redis.process.send_signal(signal.SIGCONT)

    def crash_postgres(self):
        self._cluster.postgres.crash()
        self._user.carry_on(2)
        self._cluster.postgres.start()

    def deliver_messages_again(self):
        for job_id in self._user.job_ids[-20:]:
            self._cluster.deliver_again(job_id)

    def fill_the_disk(self):
        with limited(self._victim().children(), psutil.RLIMIT_FSIZE, 1000):
            self._user.carry_on(3)

    def cancel_the_running_jobs(self):
        for job_id in self._running():
            self._cluster.server.http.post(f"/jobs/{job_id}/cancel")


def evidence(server, job):
    return job["result"] if job["kind"] == "lesson" else traces(server, job)


def has_no_gap(epochs):
    """A run is scored at even intervals, and at its end."""
    return epochs[:-1] == list(range(epochs[0], epochs[-1], epochs[0]))


def verdict(cluster, job, unbroken, extra_models):
    server = cluster.server
    if job["state"] != "succeeded":
        return "STUCK"
    if extra_models > 0:
        return "DOUBLED"
    if evidence(server, job) == evidence(server, unbroken):
        return "equal to the unbroken job"
    was_split = len(cluster.tasks(job["id"])) > len(cluster.tasks(unbroken["id"]))
    curves, model = traces(server, job)
    is_whole = all(has_no_gap(curve["epoch"]) for curve in curves if curve["epoch"])
    if (was_split or job["kind"] == "auto") and is_whole and model:
        return "whole, after a split" if was_split else "whole, of the kind auto"
    print(f"Differs: {job}")
    return "DIFFERENT"


def soak(cluster, jobs, fault_count, rng):
    server = cluster.server
    specs = specs_of(server)
    unbroken_ids = [server.http.post("/jobs", json=spec).json()["id"] for spec in specs]
    unbroken = [server.wait_for_job(job_id, "succeeded") for job_id in unbroken_ids]
    jobs_before = len(server.http.get("/jobs").json())
    chosen = rng.choices(range(len(specs)), k=jobs)
    user = User(server, [specs[index] for index in chosen])
    names = [name for name in vars(Faults) if not name.startswith("_")]
    faults = (names * fault_count)[:fault_count]
    rng.shuffle(faults)
    plan = list(zip(sorted(rng.randrange(1, jobs - 3) for _ in faults), faults, strict=True))
    while user.succeeded < jobs and time.monotonic() < user.succeeded_at + STUCK_SECONDS:
        user.carry_on()
        if plan and plan[0][0] <= user.succeeded:
            print(f"After {user.succeeded} jobs: {(name := plan.pop(0)[1])}", flush=True)
            getattr(Faults(cluster, user), name)()
            user.carry_on(1)

    everything = {"limit": 500}
    listed = server.http.get("/jobs", params=everything).json()
    models = Counter(
        each["job_id"] for each in server.http.get("/models", params=everything).json()
    )
    found = Counter(
        verdict(cluster, server.job(job), unbroken[index], models[job] - 1 - user.cancels[job])
        for job, index in zip(user.job_ids, chosen, strict=False)
    )
    attempts = [row.attempt for job_id in user.job_ids for row in cluster.tasks(job_id)]
    return {
        "Faults": fault_count - len(plan),
        "Jobs accepted": len(user.job_ids),
        "Jobs stored": len(listed) - jobs_before,
        **{f"Jobs {name}": count for name, count in found.items()},
        "Tasks that ran again": sum(attempt > 1 for attempt in attempts),
        "Cancelled, and resumed": user.cancels.total(),
        **{f"Failed, and resumed: {error}": count for error, count in user.errors.items()},
        "Checkpoints left": len(list(cluster.home.glob("artifacts/jobs/*/checkpoints/*/*"))),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"jobs": 200, "workers": 3, "faults": 50, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options, began = parser.parse_args(), time.monotonic()
    env = {"JUSTRIGHT_LEASE_SECONDS": str(LEASE_SECONDS), "JUSTRIGHT_LOG_LEVEL": "error"}
    with (
        tempfile.TemporaryDirectory() as home,
        Cluster(Path(home), "services", options.workers, env) as cluster,
    ):
        found = soak(cluster, options.jobs, options.faults, random.Random(options.seed))
    print(f"{describe_hardware()}, {time.monotonic() - began:.0f} s")
    print_table(["What", "How many"], found.items())
    is_wrong = any(f"Jobs {name}" in found for name in ("STUCK", "DOUBLED", "DIFFERENT"))
    if is_wrong or found["Jobs stored"] != options.jobs:
        raise SystemExit("Some jobs did not end as they should.")


if __name__ == "__main__":
    main()
