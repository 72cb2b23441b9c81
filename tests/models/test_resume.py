"""Every kind of job that is stopped and goes on ends as an unbroken one does."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
import torch

from justright.engine.stepper import Stepper
from justright.pipeline.certify import certify
from justright.pipeline.stages import Reporter, Stages
from justright.pipeline.training import Machine
from justright.spec.runs import RunSpec
from justright.store import sweeping, workers
from justright.worker import checkpoints
from tests.engine.helpers import classes
from tests.models.helpers import QUICK, ROW, ok
from tests.service.helpers import DATASET, WORKER, problem_of
from tests.support.waiting import wait_until

TRAINING = {"network": {"hidden": [16, 16]}, "training": QUICK}
DROPOUT = {"regularizers": [{"type": "dropout"}]}


class Killed(BaseException):
    """Nothing catches it, so the worker tidies nothing up."""


@pytest.fixture
def steps(monkeypatch):
    """`steps.at[n]` is called before the n-th training step from now."""
    step, taken = Stepper.step_, count(1)

    def counted(stepper, batch, index):
        counted.taken = next(taken)
        counted.at.pop(counted.taken, lambda: None)()
        step(stepper, batch, index)

    counted.at, counted.taken = {}, 0
    monkeypatch.setattr(Stepper, "step_", counted)
    monkeypatch.setattr(checkpoints, "_SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoints, "_MOST_SHARE_OF_TIME", 1)
    monkeypatch.setattr("justright.pipeline.compress_teacher._TAUGHT_ROWS", 1000)
    return counted


def kill():
    raise Killed


def work_off(bench, job_id):
    """Play every worker that the job needs."""
    while task_ids := bench.queued(job_id):
        try:
            bench.runner.run(task_ids[0])
        except Killed:
            expire_leases(bench)
        bench.runner.shutting_down = False
    return bench.get(f"/jobs/{job_id}")


def expire_leases(bench):
    with bench.services.engine.begin() as tx:
        tx.exec_driver_sql("update task set lease_expires_at = woken_at where state = 'running'")
    sweeping.requeue_expired(bench.services.engine, max_attempts=3)


def cancel(bench, job_id):
    """From inside a step, and wait until the worker knows."""
    with bench.services.engine.begin() as tx:
        workers.beat(tx, replace(WORKER, id=bench.runner.worker_id))
    ok(bench.api.post(f"/jobs/{job_id}/cancel"))
    with pytest.MonkeyPatch.context() as patch:
        heard = []
        record = checkpoints.Recorder._flush
        patch.setattr(checkpoints.Recorder, "_flush", lambda each: heard.append(record(each)))
        wait_until(lambda: heard, "the worker to hear of the cancel")


def traces(bench, job):
    curves = [bench.get(f"/runs/{run['id']}/curve") | {"seconds": None} for run in job["runs"]]
    return curves, bench.model(job)["onnx_sha256"]


def checkpoint_files(bench, job_id):
    return sorted(bench.services.settings.home.glob(f"artifacts/jobs/{job_id}/checkpoints/*/*"))


@pytest.fixture
def specs(bench, classifier):
    on_shops = {"dataset_id": classifier["dataset_id"]}
    return {
        "train": on_shops | TRAINING | DROPOUT,
        "study": on_shops
        | TRAINING
        | {
            "kind": "study",
            "seeds": 2,
            "vary": {"training.max_epochs": [2, 8], "network.hidden": [8, 16]},
        },
        "compress": {"kind": "compress", "model_id": classifier["model_id"], "effort": 0.07},
        "certify": on_shops | TRAINING | {"kind": "certify", "method": "pac_bayes"},
    }


@pytest.mark.parametrize("kind", ["train", "study", "compress", "certify"])
def test_a_kill_a_shutdown_and_a_cancel_change_nothing(bench, steps, specs, kind, monkeypatch):
    # A repeated certify job would aim at a smaller δ.
    monkeypatch.setattr("justright.worker.work.certify", lambda *given: certify(*given[:2], 1))
    unbroken = work_off(bench, ok(bench.api.post("/jobs", json=specs[kind]))["id"])
    job_id, length = ok(bench.api.post("/jobs", json=specs[kind]))["id"], steps.taken
    steps.at[length + length // 4] = lambda: setattr(bench.runner, "shutting_down", True)
    steps.at[length + length // 2] = kill
    steps.at[length + length * 7 // 8] = lambda: cancel(bench, job_id)

    assert work_off(bench, job_id)["state"] == "cancelled"
    assert ok(bench.api.post(f"/jobs/{job_id}/resume"))["model_id"] is None
    job = work_off(bench, job_id)
    assert job["state"] == "succeeded", job["error"]
    assert traces(bench, job) == traces(bench, unbroken)
    assert any(run["resumed_from_epoch"] is not None for run in job["runs"])
    assert steps.taken - length < 1.3 * length
    assert not checkpoint_files(bench, job_id)


@pytest.mark.parametrize("damage", ["newest cut short", "all altered", "all gone"])
def test_a_damaged_checkpoint_only_costs_time(bench, steps, specs, damage):
    unbroken = work_off(bench, ok(bench.api.post("/jobs", json=specs["train"]))["id"])
    job_id = ok(bench.api.post("/jobs", json=specs["train"]))["id"]
    steps.at[steps.taken + 30] = lambda: cancel(bench, job_id)
    work_off(bench, job_id)
    files = sorted(checkpoint_files(bench, job_id), key=lambda path: path.stat().st_mtime_ns)
    assert 2 <= len(files) <= 4
    for path in files[-1:] if damage == "newest cut short" else files:
        content = path.read_bytes()
        path.write_bytes(content[:100] if "cut" in damage else content[:-9] + b"123456789")
        if damage == "all gone":
            path.unlink()
    ok(bench.api.post(f"/jobs/{job_id}/resume"))
    job = work_off(bench, job_id)
    assert traces(bench, job) == traces(bench, unbroken)
    assert job["runs"][0]["resumed_from_epoch"] is not None


@pytest.mark.parametrize(("kind", "after"), [("train", 20), ("study", 20), ("compress", 300)])
def test_a_cancelled_job_keeps_its_best_model_so_far(bench, steps, specs, kind, after):
    spec = specs[kind] | ({"allowed_loss": 0.5} if kind == "compress" else {})
    job_id = ok(bench.api.post("/jobs", json=spec))["id"]
    steps.at[after] = lambda: cancel(bench, job_id)
    job = work_off(bench, job_id)
    assert (job["state"], job["result"]) == ("cancelled", None)
    assert ok(bench.predict(job, ROW))["predictions"][0]["label"]


def test_a_study_that_is_cancelled_between_two_packs_keeps_a_model_too(bench, specs):
    job_id = ok(bench.api.post("/jobs", json=specs["study"]))["id"]
    bench.runner.run(bench.queued(job_id)[0])
    job = ok(bench.api.post(f"/jobs/{job_id}/cancel"))
    best = min(run["outcome"]["best"]["val_loss"] for run in job["runs"] if run["outcome"])
    assert job["state"] == "cancelled"
    assert bench.model(job)["members"][0]["held_out_loss"] == pytest.approx(best, 0.05)


def test_a_model_of_a_run_that_has_since_gone_on_is_not_compressed_as_that_run(bench, steps, specs):
    job_id = ok(bench.api.post("/jobs", json=specs["train"]))["id"]
    steps.at[8] = lambda: cancel(bench, job_id)
    early = work_off(bench, job_id)["model_id"]
    ok(bench.api.post(f"/jobs/{job_id}/resume"))
    work_off(bench, job_id)
    job = work_off(
        bench, ok(bench.api.post("/jobs", json={"kind": "compress", "model_id": early}))["id"]
    )
    assert "was resumed after" in job["error"]


def test_auto_goes_on_with_the_runs_that_it_had(bench, steps, classifier):
    spec = {"kind": "auto", "dataset_id": classifier["dataset_id"], "time_budget_s": 2}
    job_id, before = ok(bench.api.post("/jobs", json=spec))["id"], []

    def kill_once_there_are_runs():
        before.extend(run["id"] for run in bench.get(f"/jobs/{job_id}")["runs"])
        if before:
            kill()
        steps.at[steps.taken + 3] = kill_once_there_are_runs

    steps.at[1] = kill_once_there_are_runs
    job = work_off(bench, job_id)
    assert job["state"] == "succeeded", job["error"]
    assert before == [run["id"] for run in job["runs"]][: len(before)] != []
    assert {run["state"] for run in job["runs"]} <= {"succeeded", "cancelled"}


def test_a_job_that_always_dies_at_one_step_fails(bench, steps, specs, monkeypatch):
    step = Stepper.step_
    monkeypatch.setattr(Stepper, "step_", lambda *given: kill() if given[2] == 9 else step(*given))
    job = work_off(bench, ok(bench.api.post("/jobs", json=specs["train"]))["id"])
    assert job["state"] == "failed"
    assert "given up after 3 attempts" in job["error"]


def fit_at_most(members, monkeypatch, from_step):
    """Larger packs ask torch for more memory than any machine has. Gives those that fitted."""
    step, fitted = Stepper.step_, set()

    def hungry(stepper, batch, index):
        if index >= from_step:
            torch.empty(2**58 * (len(stepper.pack.members) > members))
            fitted.add(len(stepper.pack.members))
        step(stepper, batch, index)

    monkeypatch.setattr(Stepper, "step_", hungry)
    return fitted


def test_the_halves_of_a_pack_that_ran_out_of_memory_go_on_from_its_checkpoint(
    bench, steps, specs, monkeypatch
):
    spec = specs["study"] | {"vary": {"dropout.rate": [0.2]}}
    unbroken = work_off(bench, ok(bench.api.post("/jobs", json=spec))["id"])
    fit_at_most(1, monkeypatch, from_step=30)
    job = work_off(bench, ok(bench.api.post("/jobs", json=spec))["id"])

    assert [run["state"] for run in job["runs"]] == ["succeeded"] * 4
    assert all(run["resumed_from_epoch"] is not None for run in job["runs"])
    for curve, whole in zip(traces(bench, job)[0], traces(bench, unbroken)[0], strict=True):
        assert curve["val_loss"] == pytest.approx(whole["val_loss"], rel=1e-3)
    assert not checkpoint_files(bench, job["id"])


@pytest.mark.parametrize("kind", ["train", "study", "certify"])
def test_a_job_fails_with_the_cause_if_no_run_fits_in_memory(bench, specs, kind, monkeypatch):
    fit_at_most(0, monkeypatch, from_step=0)
    job = work_off(bench, ok(bench.api.post("/jobs", json=specs[kind]))["id"])
    assert (job["state"], "ran out of memory on cpu" in job["error"]) == ("failed", True)


@pytest.mark.parametrize("keeps_dying", [False, True])
def test_a_task_that_plans_as_it_goes_makes_its_own_packs_smaller(monkeypatch, keeps_dying):
    fitted, reporter = fit_at_most(2, monkeypatch, from_step=5), Reporter()
    reporter.keeps_dying = keeps_dying
    runs = {str(seed): RunSpec(seed=seed, training={"max_epochs": 9}) for seed in range(4)}
    stages = Stages(DATASET, Path(), Machine("cpu", 1, 2**30), reporter)
    ends = stages.train_in_memory(runs, classes(rows=100))
    assert [(end.id, end.outcome.stopped_epoch) for end in ends] == [(each, 9) for each in runs]
    assert max(fitted) == (1 if keeps_dying else 2)


def test_a_job_that_succeeded_cannot_be_resumed(bench, classifier):
    answer = bench.api.post(f"/jobs/{classifier['id']}/resume")
    assert "only a cancelled or failed job" in problem_of(answer, 409)["detail"]
