"""Which worker takes which job. No GPU is needed: a worker's row says what it has."""

import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from justright.certify.settings_code import settings_bits
from justright.cli.slots import Slot
from justright.dispatch import QUEUES
from justright.pipeline.plan import plan_job
from justright.pipeline.training import Machine
from justright.spec.certify import CertifyJob
from justright.spec.jobs import TrainJob
from justright.spec.study import StudyJob
from justright.store import events, sweeping, tasks, workers
from justright.worker.sweeper import resend_lost_wake_ups
from tests.service.helpers import DATASET, WORKER, sqlite_only
from tests.support.processes import environment, run_justright

CPU, GPU = WORKER, replace(WORKER, id="gpu", device="cuda:0", memory_bytes=2**30)


@pytest.fixture
def submit(api, queue):
    def submit(device, **spec):
        answer = api.post("/jobs", json={"dataset_id": DATASET.id, "device": device, **spec})
        return answer.raise_for_status().json()["id"]

    return submit


def claim(queue, worker):
    queue.do(workers.beat, worker)
    lease = queue.do(tasks.claim, "", worker.id, 600)
    return lease and lease.job_id


def messages(dispatcher):
    """Take what waits in the broker, and count it for each device."""
    with dispatcher.celery.connection_for_write() as broker:
        purge = broker.default_channel.queue_purge
        return {device: count for device, name in QUEUES.items() if (count := purge(name))}


def test_each_worker_takes_only_what_suits_it(queue, submit):
    on_gpu, on_cpu, anywhere, on_cpu_too = map(submit, ["gpu", "cpu", "auto", "cpu"])

    assert claim(queue, CPU) == on_cpu
    assert [claim(queue, GPU) for _ in range(3)] == [on_gpu, anywhere, None]
    assert claim(queue, CPU) == on_cpu_too
    submit("gpu")
    assert claim(queue, CPU) is None


def test_with_no_cpu_worker_a_gpus_worker_lends_its_cores(queue, submit):
    job_id = submit("cpu")
    assert claim(queue, GPU) == job_id
    machine = Machine("cuda:0", 4, 2**30)
    assert [machine.as_asked(each).device for each in QUEUES] == ["cuda:0", "cpu", "cuda:0"]


@sqlite_only
def test_wake_ups_for_a_gpu_job_never_go_where_a_cpu_worker_listens(
    app, queue, submit, monkeypatch
):
    dispatcher = app.state.services.dispatcher
    monkeypatch.setattr("justright.worker.sweeper._UNANSWERED_SECONDS", 0)

    def sweep(worker):
        queue.do(workers.beat, worker)
        idle = {"idle_since": -1e9, "engine": queue.db, "dispatcher": dispatcher}
        resend_lost_wake_ups(SimpleNamespace(**idle, worker_id=worker.id, machine=worker))
        return messages(dispatcher)

    job_id = submit("gpu")
    assert messages(dispatcher) == {"gpu": 1}
    assert (sweep(CPU), sweep(GPU)) == ({}, {"gpu": 1})
    assert queue.do(sweeping.take_unanswered, 0, GPU.id) == queue.queued(job_id)


def test_a_real_worker_hears_of_a_job_that_asks_for_its_kind(embedded_service):
    words = ["train", embedded_service.sample("wine"), "--max-epochs", 1, "--device", "cpu"]
    job = json.loads(run_justright(*words, "--json", env=embedded_service.env).stdout)
    assert (job["state"], job["spec"]["device"]) == ("succeeded", "cpu")


def test_a_gpu_job_says_that_it_waits_for_one(api, queue, submit):
    queue.do(workers.beat, CPU)
    job_id = submit("gpu")
    job = api.get(f"/jobs/{job_id}").json()
    assert job["workers_alive"] == 0 and job["waiting"].startswith("No GPU worker is alive")

    queue.do(workers.beat, GPU)
    assert api.get(f"/jobs/{job_id}").json()["waiting"] == "Queued, at place 1"
    assert [queue.do(workers.largest_memory, each) for each in QUEUES] == [2**33, 2**33, 2**30]


def test_places_are_the_order_in_which_jobs_start(api, queue, submit):
    def places(*job_ids):
        listed = {job["id"]: job["queue_place"] for job in api.get("/jobs").json()}
        heads = queue.do(events.heads, job_ids)
        assert [heads[each].queue_place for each in job_ids] == [listed[each] for each in job_ids]
        return [listed[each] for each in job_ids]

    interrupted = queue.submit()
    queue.do(tasks.hand_back, queue.claim(interrupted))
    on_gpu, first, second = submit("gpu"), submit("auto"), submit("cpu")
    assert places(on_gpu, first, second, interrupted) == [1, 1, 2, 3]

    assert claim(queue, CPU) == first
    assert places(on_gpu, first, second, interrupted) == [1, None, 1, 2]
    assert [claim(queue, CPU) for _ in range(2)] == [second, interrupted]


def test_the_list_of_workers_says_what_each_does(api, queue, submit):
    queue.do(workers.beat, replace(CPU, id="dead", host="a-host"))
    queue.silence_workers()
    job_id = submit("gpu")
    claim(queue, GPU), claim(queue, CPU)

    listed = api.get("/workers").json()

    assert [(w["device"], w["state"], w["job_id"], w["dataset_name"]) for w in listed] == [
        ("cpu", "idle", None, None),
        ("cuda:0", "busy", job_id, DATASET.name),
        ("cpu", "silent", None, None),
    ]
    assert listed[0]["silent_seconds"] < 5 and 59 < listed[2]["silent_seconds"] < 90


@pytest.mark.parametrize("kind", [TrainJob, StudyJob])
def test_the_device_is_no_setting_of_a_run(kind):
    plans = [plan_job(kind(dataset_id="", device=each), DATASET, 2**33) for each in QUEUES]
    assert plans[0] == plans[1] == plans[2]
    assert "device" not in plans[2][0][0].model_dump()


def test_a_certificate_does_not_pay_for_the_device():
    assert len({settings_bits(CertifyJob(dataset_id="", device=each)) for each in QUEUES}) == 1


def test_every_library_keeps_to_its_slots_threads():
    script = """
import json, polars, sklearn.ensemble, threadpoolctl, torch
from justright.serving import session
pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
print(json.dumps([torch.get_num_threads(), polars.thread_pool_size(), session.cpu_count(), *pools]))
"""
    env = environment(Slot("cpu", 1).environment)
    threads = json.loads(subprocess.check_output([sys.executable, "-c", script], env=env))
    assert len(threads) > 3 and set(threads) == {1}
