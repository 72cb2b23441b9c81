"""The REST API from upload to weights, against `justright up` on both set-ups."""

import uuid

import safetensors.numpy

from justright.curve import Point
from tests.service.helpers import ENDLESS, epochs_in, parse_events, problem_of, strict_json, toy_csv


def test_upload_trains_streams_and_delivers_weights(service):
    http = service.http
    upload = http.post(
        "/datasets", files={"file": ("a/toy.csv", toy_csv())}, data={"target": "label"}
    )
    assert upload.status_code == 201, upload.text
    dataset = upload.json()
    assert (dataset["name"], dataset["task"], dataset["rows"]) == ("toy.csv", "classification", 120)
    assert http.get(f"/datasets/{dataset['id']}").json() == dataset
    assert dataset in http.get("/datasets").json()

    job_id = service.submit(
        dataset["id"], training={"max_epochs": 12}, regularizers=[{"type": "dropout"}]
    )
    with http.stream("GET", f"/jobs/{job_id}/events") as response:
        events = list(parse_events(response.iter_lines()))

    job = service.job(job_id)
    assert (events[0].name, events[-1].data, job["state"]) == ("job", job, "succeeded")
    assert http.get("/jobs", params={"limit": 1}).json()[0]["id"] == job_id
    (run,) = job["runs"]
    assert http.get(f"/runs/{run['id']}").json() == run
    assert run["best_epoch"] == job["result"]["best"]["epoch"]

    curve = http.get(f"/runs/{run['id']}/curve").json()
    points = [event.data for event in events if event.name == "point"]
    assert curve == {name: [point[name] for point in points] for name in Point.model_fields}
    assert curve["epoch"] == list(range(1, 13))
    thin = http.get(f"/runs/{run['id']}/curve", params={"max_points": 6}).json()
    assert len(thin["epoch"]) <= 6
    assert run["best_epoch"] in thin["epoch"]

    weights = safetensors.numpy.load(http.get(f"/runs/{run['id']}/weights").content)
    assert sum(tensor.size for tensor in weights.values()) == run["outcome"]["parameters"]


def test_inspecting_stores_nothing(service):
    before = service.http.get("/datasets").json()
    answer = service.http.post("/datasets/inspect", files={"file": ("toy.csv", toy_csv(77))})
    assert answer.json()["rows"] == 77
    assert service.http.get("/datasets").json() == before


def test_listed_sample_is_the_same_dataset_every_time(service):
    name = service.http.get("/samples").json()[0]["name"]
    assert service.sample(name) == service.sample(name)


def test_idempotency_key_stands_for_one_job(service):
    spec = {"dataset_id": service.sample(), "training": {"max_epochs": 1}}
    key = {"Idempotency-Key": str(uuid.uuid4())}
    first = service.http.post("/jobs", json=spec, headers=key)
    again = service.http.post("/jobs", json={"seed": 0, **spec}, headers=key)
    assert (again.status_code, again.json()["id"]) == (202, first.json()["id"])

    other = service.http.post("/jobs", json={"seed": 1, **spec}, headers=key)
    assert first.json()["id"] in problem_of(other, 409)["detail"]


def test_cancelled_run_keeps_its_curve_and_its_best_weights(service):
    job_id = service.submit(service.sample(), **ENDLESS)
    with service.http.stream("GET", f"/jobs/{job_id}/events") as response:
        events = parse_events(response.iter_lines())
        seen = [next(event for event in events if event.name == "point")]
        assert service.http.post(f"/jobs/{job_id}/cancel").json()["cancel_requested"]
        seen += events

    job = seen[-1].data
    (run,) = job["runs"]
    assert (job["state"], run["state"]) == ("cancelled", "cancelled")
    assert epochs_in(seen) == list(range(1, run["epoch"] + 1))
    assert service.http.get(f"/runs/{run['id']}/weights").status_code == 200


def test_diverged_run_is_marked_and_gives_valid_json(service):
    job_id = service.submit(service.sample(), training={"learning_rate": 1e9, "optimizer": "sgd"})
    events = list(parse_events(service.http.get(f"/jobs/{job_id}/events").text.splitlines()))

    job = events[-1].data
    (run,) = job["runs"]
    assert (job["state"], run["state"]) == ("failed", "diverged")
    assert "learning rate" in job["error"]
    assert strict_json(service.http.get(f"/jobs/{job_id}").text) == job
    curve = strict_json(service.http.get(f"/runs/{run['id']}/curve").text)
    assert curve["epoch"] == epochs_in(events)
    assert "diverged" in problem_of(service.http.get(f"/runs/{run['id']}/weights"), 404)["detail"]
