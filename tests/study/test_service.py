"""Studies in the queue, over REST and from the command line."""

import pytest

from justright.store import progress, tasks
from tests.service.helpers import (
    DATASET,
    WORKER,
    a_point,
    an_outcome,
    at_once,
    parse_events,
    problem_of,
    sqlite_only,
    toy_csv,
)
from tests.support.processes import run_justright

STUDY = {"kind": "study", "dataset_id": DATASET.id, "vary": {"dropout.rate": [0.3]}, "seeds": 2}


def wake(queue, task_id):
    return queue.do(tasks.claim, task_id, WORKER.id, 600)


def test_a_later_job_starts_when_a_pack_ends_and_no_task_is_lost(queue):
    study = queue.submit(packs=[1] * 4)
    messages = queue.queued(study)
    running = wake(queue, messages.pop(0))
    small = queue.submit()
    messages += queue.queued(small)
    queue.complete_pack(running)

    leases = [wake(queue, message) for message in messages]

    assert [lease.job_id for lease in leases] == [small, study, study, study]
    assert queue.queued(study) == queue.queued(small) == []


def test_workers_that_wake_together_each_get_a_task(queue):
    job_ids = [queue.submit(packs=[1, 1]) for _ in range(3)]
    messages = [task_id for job_id in job_ids for task_id in queue.queued(job_id)]
    leases = at_once(*(lambda message=message: wake(queue, message) for message in messages))
    assert {lease.task_id for lease in leases} == set(messages)


def test_a_failed_pack_fails_only_its_own_runs_unless_it_is_the_last(queue):
    job_id = queue.submit(packs=[2, 2])
    queue.do(tasks.fail, queue.claim(job_id), "Out of memory.")
    queue.complete_pack(queue.claim(job_id))
    queue.finish(job_id)
    job = queue.job(job_id)
    assert job.state == "succeeded"
    assert [run.error for run in job.runs if run.state == "failed"] == ["Out of memory."] * 2

    doomed = queue.submit(packs=[1, 1])
    for _ in range(2):
        queue.do(tasks.fail, queue.claim(doomed), "Out of memory.")
    assert (queue.job(doomed).state, queue.job(doomed).error) == ("failed", "Out of memory.")


@sqlite_only
def test_a_study_at_the_limit_cancels_at_once_and_one_past_it_is_refused(api, queue):
    problem = problem_of(api.post("/jobs", json=STUDY | {"seeds": 501}), 422)
    assert "1,002 runs" in problem["detail"]
    job = api.post("/jobs", json=STUDY | {"seeds": 500}).json()
    cancelled = api.post(f"/jobs/{job['id']}/cancel").json()
    assert [run["state"] for run in cancelled["runs"]] == ["cancelled"] * 1000


def test_a_running_study_gives_labels_diagnoses_and_bands(api, queue):
    job = api.post("/jobs", json=STUDY).json()
    assert [(run["label"], run["setting"], run["seed"]) for run in job["runs"]] == [
        (label, setting, seed)
        for seed in (0, 1)
        for label, setting in (("Early stopping alone", {}), ("Dropout 0.3", {"dropout.rate": 0.3}))
    ]
    assert api.get(f"/jobs/{job['id']}/curves").json() == []
    lease = queue.claim(job["id"])
    ended, _, going, _ = queue.run_ids(lease)
    batch = [
        progress.NewPoint(run_id, a_point(epoch, val_loss=loss, train_loss=1, calibrated_loss=loss))
        for run_id, losses in {ended: [4, 3], going: [2, 1.5, 1]}.items()
        for epoch, loss in enumerate(losses, 1)
    ]
    batch.append(progress.RunEnded(ended, an_outcome(stopped_epoch=2), {}))
    queue.do(progress.record, lease, batch)

    [curves] = api.get(f"/jobs/{job['id']}/curves").json()
    assert (curves["epoch"], curves["runs"]) == ([1, 2, 3], [2, 2, 1])
    band = {"mean": [3, 2.25, 2], "low": [2, 1.5, 1], "high": [4, 3, 3]}
    assert curves["figures"]["val_loss"] == band
    assert api.get(f"/jobs/{job['id']}/curves?max_points=2").json()[0]["epoch"] == [1, 3]
    problem_of(api.get("/jobs/none/curves"), 404)

    runs = api.get(f"/jobs/{job['id']}").json()["runs"]
    diagnosis = api.get(f"/runs/{going}").json()["diagnosis"]
    assert (runs[1]["diagnosis"], runs[2]["diagnosis"]) == (None, diagnosis)
    assert diagnosis["label"] == "still_improving"
    assert api.post("/jobs", json=diagnosis["next_job"]).status_code == 202


def test_the_stream_of_a_large_study_gathers_its_changes(embedded_service):
    fields = STUDY | {"seeds": 100, "training": {"max_epochs": 1}, "network": {"hidden": [256]}}
    job_id = embedded_service.submit(**fields | {"dataset_id": embedded_service.sample("wine")})
    with embedded_service.http.stream("GET", f"/jobs/{job_id}/events") as stream:
        events = list(parse_events(stream.iter_lines()))
    jobs = [event.data for event in events if event.name == "job"]
    assert jobs[-1]["state"] == "succeeded"
    assert len(events) - len(jobs) == 200
    assert len(jobs) < 200 / 8  # fewer than one for each pack


@pytest.fixture
def command(embedded_service, tmp_path):
    (path := tmp_path / "toy.csv").write_bytes(toy_csv())
    shared = (path, "--target", "label", "--max-epochs", 3)
    return lambda name, *options: run_justright(name, *shared, *options, env=embedded_service.env)


def test_the_command_prints_progress_the_table_and_the_sentence(command):
    done = command("study", "--vary", "dropout.rate=0,0.3", "--seeds", 2, "--folds", 2)
    assert done.returncode == 0, done.stderr
    for words in ("runs have ended", "\nDropout 0.3  ", "baseline", "boosted trees"):
        assert words in done.stdout
    assert "calibrated validation loss by" in done.stdout


def test_train_prints_the_diagnosis(command):
    assert "\nStill improving: " in command("train").stdout
