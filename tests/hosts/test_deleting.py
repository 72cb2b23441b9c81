from functools import partial

import pytest
from sqlalchemy import func, select, update

from justright.store import tables, tasks, tidying
from justright.store.sql import now
from tests.models.helpers import ROW, ok, shops
from tests.service.helpers import at_once, problem_of

on_both_databases = pytest.mark.parametrize("bench", ["sqlite", "postgres"], indirect=True)


def stored_files(bench):
    return [
        path for path in bench.services.settings.folder("artifacts").rglob("*") if path.is_file()
    ]


def delete(bench, path):
    response = bench.api.delete(path)
    assert response.status_code == 204, response.text


def refusal(bench, path):
    return problem_of(bench.api.delete(path), 409)["detail"]


def compress(bench, job):
    return bench.api.post("/jobs", json={"kind": "compress", "model_id": job["model_id"]})


@on_both_databases
def test_what_is_in_use_is_refused_by_name_and_the_rest_goes_with_its_files(bench):
    dataset_id = bench.shops("label")
    job = bench.train(dataset_id)
    chosen, compressing = ok(bench.combine(job))["id"], ok(compress(bench, job))["id"]
    ok(bench.predict(job, ROW))

    assert f"members of model {chosen}" in refusal(bench, f"/jobs/{job['id']}")
    users = refusal(bench, f"/datasets/{dataset_id}")
    assert all(each in users for each in (job["id"], compressing, job["model_id"], chosen))
    delete(bench, f"/models/{chosen}")
    for path in (f"/jobs/{job['id']}", f"/models/{job['model_id']}"):
        assert f"compressed by job {compressing}" in refusal(bench, path)

    bench.api.post(f"/jobs/{compressing}/cancel")
    delete(bench, f"/jobs/{job['id']}")
    problem_of(bench.predict(job, ROW), 404)
    problem_of(bench.api.get(f"/runs/{job['runs'][0]['id']}/curve"), 404)
    assert (
        job["model_id"] in problem_of(bench.api.post(f"/jobs/{compressing}/resume"), 404)["detail"]
    )
    delete(bench, f"/jobs/{compressing}")
    delete(bench, f"/datasets/{dataset_id}")

    assert stored_files(bench) == []
    for path in (f"/jobs/{job['id']}", f"/models/{chosen}", f"/datasets/{dataset_id}"):
        problem_of(bench.api.delete(path), 404)


def test_a_job_outlives_its_model_and_its_runs_still_make_one(bench):
    job = bench.train(bench.shops("label"))
    delete(bench, f"/models/{job['model_id']}")

    assert bench.get(f"/jobs/{job['id']}")["model_id"] is None
    assert not [path for path in stored_files(bench) if path.suffix == ".onnx"]
    assert bench.combine(job).status_code == 201


def test_an_upload_stays_for_as_long_as_a_dataset_of_it(bench):
    first = bench.shops("label")
    second = ok(bench.api.post(f"/datasets/{first}/revise", json={"target": ["town"]}))
    delete(bench, f"/datasets/{first}")
    inspect = partial(bench.api.post, f"/uploads/{second['upload_id']}/inspect", json={})
    ok(inspect())
    delete(bench, f"/datasets/{second['id']}")
    problem_of(inspect(), 404)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["same bytes", "saved another way"])
def test_deleting_and_uploading_again_lowers_no_count(bench, line_end):
    def reveal_and_certify(line_end):
        content = shops().select(*ROW, "label").write_csv(line_terminator=line_end).encode()
        dataset_id = bench.upload(content, target="label")
        job = bench.train(dataset_id)
        score = ok(bench.reveal(job))
        certify = ok(bench.api.post("/jobs", json={"kind": "certify", "dataset_id": dataset_id}))
        for each in (job, certify):
            delete(bench, f"/jobs/{each['id']}")
        record = [each["model_deleted"] for each in bench.get(f"/datasets/{dataset_id}")["reveals"]]
        delete(bench, f"/datasets/{dataset_id}")
        return score["reveals"], score["models_compared"], certify["certify_number"], record

    assert reveal_and_certify("\n") == (1, 1, 1, [True])
    assert reveal_and_certify(line_end) == (2, 2, 2, [True, True])


@on_both_databases
def test_of_a_delete_and_a_simultaneous_use_exactly_one_wins(bench):
    def race(path, use):
        deleted, used = at_once(partial(bench.api.delete, path), use)
        outcome = (deleted.status_code, "used" if used.is_success else used.status_code)
        assert outcome in [(204, 404), (409, "used")], (deleted.text, used.text)
        return used.json()["id"] if used.is_success else None

    for _ in range(3):
        dataset_id = bench.shops("label")
        submit = partial(bench.api.post, "/jobs", json={"dataset_id": dataset_id})
        if job_id := race(f"/datasets/{dataset_id}", submit):
            delete(bench, f"/jobs/{job_id}")
        job = bench.train(bench.shops("label"))
        if job_id := race(f"/models/{job['model_id']}", partial(compress, bench, job)):
            delete(bench, f"/jobs/{job_id}")
        if model_id := race(f"/jobs/{job['id']}", partial(bench.combine, job)):
            delete(bench, f"/models/{model_id}")
            delete(bench, f"/jobs/{job['id']}")
    delete(bench, f"/datasets/{dataset_id}")
    assert stored_files(bench) == []


@pytest.mark.parametrize(
    ("method", "path", "reading"),
    [
        ("GET", "/runs/{runs[0][id]}/weights", "open"),
        ("GET", "/datasets/{dataset_id}/profile", "read"),
        ("POST", "/models/{model_id}/test", "local_folder"),
    ],
)
def test_a_delete_just_before_files_are_read_gives_404(bench, monkeypatch, method, path, reading):
    job, artifacts = bench.train(bench.shops("label")), bench.services.artifacts
    ok(bench.predict(job, ROW))  # so that the model's own files have been read

    def delete_then_read(name):
        monkeypatch.undo()
        delete(bench, f"/jobs/{job['id']}")
        delete(bench, f"/datasets/{job['dataset_id']}")
        return getattr(artifacts, reading)(name)

    monkeypatch.setattr(artifacts, reading, delete_then_read)
    problem_of(bench.api.request(method, path.format(**job)), 404)
    assert bench.get("/jobs") == []


def test_a_worker_that_was_given_up_on_leaves_nothing_of_a_deleted_job(bench, monkeypatch):
    job_id = bench.submit(bench.shops("label"))
    artifacts, before = bench.services.artifacts, stored_files(bench)
    write = artifacts.write

    def delete_then_write(path, content):
        monkeypatch.undo()
        assert "is running" in refusal(bench, f"/jobs/{job_id}")
        bench.api.post(f"/jobs/{job_id}/cancel")  # it has no heartbeat, so this ends the job
        delete(bench, f"/jobs/{job_id}")
        write(path, content)

    monkeypatch.setattr(artifacts, "write", delete_then_write)
    bench.runner.run(*bench.queued(job_id))

    assert bench.get("/jobs") == []
    assert set(stored_files(bench)) == set(before)


def test_a_claim_passes_over_a_job_that_was_just_deleted(bench, monkeypatch):
    doomed, kept = (bench.submit(bench.shops("label")) for _ in range(2))
    in_turn = tasks._in_turn

    def list_then_delete(*arguments):
        listed = in_turn(*arguments)
        delete(bench, f"/jobs/{doomed}")
        return listed

    monkeypatch.setattr(tasks, "_in_turn", list_then_delete)
    with bench.services.engine.begin() as tx:
        assert tasks.claim(tx, "", "worker", 60).job_id == kept


def test_files_that_could_not_be_removed_at_once_are_removed_later(bench, monkeypatch):
    engine, artifacts = bench.services.engine, bench.services.artifacts

    def tidy_a_minute_later():
        with engine.begin() as tx:
            tx.execute(update(tables.trash).values(due_at=now(-1)))
        tidying.empty_trash(engine, artifacts)

    dataset_id = bench.shops("label")
    monkeypatch.setattr(artifacts, "discard", lambda _: False)
    delete(bench, f"/datasets/{dataset_id}")
    tidy_a_minute_later()
    assert stored_files(bench)

    monkeypatch.undo()
    bench.shops("label")
    tidy_a_minute_later()
    assert bench.get(f"/datasets/{dataset_id}/profile")["columns"]
    delete(bench, f"/datasets/{dataset_id}")
    tidy_a_minute_later()
    with engine.begin() as tx:
        assert (stored_files(bench), tx.scalar(select(func.count(tables.trash.c.folder)))) == (
            [],
            0,
        )
