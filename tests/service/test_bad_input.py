import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy.exc import OperationalError

from justright.app.bodies import json_depth
from justright.spec.datasets import DatasetOptions
from justright.store import tokens, workers
from tests.service.helpers import DATASET, WORKER, problem_of, sqlite_only, toy_csv

ONE_CLASS = b"x,label\n" + b"".join(b"%d,same\n" % (i * 7 % 50) for i in range(50))

BAD_UPLOADS = [
    (toy_csv(), {"target": "lable"}, "Did you mean 'label'?"),
    (ONE_CLASS, {"target": "label"}, "same"),
    (b"", {"target": "label"}, "empty"),
    (toy_csv(), {}, "target"),
    (toy_csv(), {"target": "no\0thing"}, "no column"),
    (toy_csv(), {"target": "label", "task": "ranking"}, "task: Input should be"),
    (toy_csv(), {"traget": "label"}, "traget: There is no such field. Did you mean 'target'?"),
]

BAD_SPECS = [
    ({"training": {"learning_rate": -1}}, "training.learning_rate", "greater than 0, not -1"),
    ({"training": {"learning_rate": float("nan")}}, "training.learning_rate", "finite"),
    ({"training": {"learning_rat": 1}}, "training.learning_rat", "Did you mean 'learning_rate'?"),
    ({"max_epochs": 1}, "max_epochs", "Did you mean 'training.max_epochs'?"),
    ({"regularizers": [{"type": "dropout", "rate": -0.1}]}, "regularizers.0.rate", "equal to 0"),
    ({"regularizers": [{"type": "l2", "l2": 1}]}, "regularizers.0.l2", "no such field"),
    ({"regularizers": [{"type": "l3"}]}, "regularizers.0.type", "'l3' is not one of"),
    ({"regularizers": [{"rate": 0.1}]}, "regularizers.0.type", "required"),
    ({"regularizers": [{"type": "l2"}] * 2}, "regularizers", "listed twice"),
    ({"network": {"hidden": [0]}}, "network.hidden.0", "equal to 1"),
    ({"network": {"type": "mlp", "hidden": []}}, "network.hidden", "at least 1"),
    ({"seed": False}, "seed", "a number, not False"),
    ({"network": {"hidden": [8, "8"]}}, "network.hidden.1", "a number, not '8'"),
    ({"seed": 10**400}, "seed", "less than"),
]


def post_text(api, text):
    return api.post("/jobs", content=text, headers={"Content-Type": "application/json"})


def stored_files(settings):
    folders = (settings.folder("artifacts"), settings.folder("tmp"))
    return [path for folder in folders for path in folder.rglob("*")]


@sqlite_only
@pytest.mark.parametrize(("content", "fields", "cause"), BAD_UPLOADS, ids=range(len(BAD_UPLOADS)))
def test_bad_upload_names_the_cause_and_leaves_nothing(api, settings, content, fields, cause):
    response = api.post("/datasets", files={"file": ("toy.csv", content)}, data=fields)
    assert cause in problem_of(response, 422)["detail"]
    assert api.get("/datasets").json() == stored_files(settings) == []


@sqlite_only
def test_upload_without_a_file_says_so(api):
    for path in ("/datasets", "/datasets/inspect"):
        for options in ({"data": {"target": "label"}}, {"json": {"target": "label"}}, {}):
            detail = problem_of(api.post(path, **options), 422)["detail"]
            assert detail == "file: This field is required.", (path, options)


@sqlite_only
@pytest.mark.parametrize("declared", [True, False], ids=["declared", "chunked"])
def test_upload_past_the_limit_is_refused_with_the_limit(api, settings, declared):
    settings.max_upload_size = type(settings.max_upload_size)(2048)
    request = api.build_request("POST", "/datasets", files={"file": ("big.csv", toy_csv(1000))})
    body = request.read()
    headers = {"Content-Type": request.headers["Content-Type"]}

    response = api.post("/datasets", content=body if declared else iter([body]), headers=headers)

    assert "2.0 KiB. JUSTRIGHT_MAX_UPLOAD_SIZE" in problem_of(response, 413)["detail"]
    assert stored_files(settings) == []


@sqlite_only
def test_upload_takes_every_dataset_option(api):
    description = api.get("/openapi.json").json()
    body = description["paths"]["/api/v1/datasets"]["post"]["requestBody"]["content"]
    name = body["multipart/form-data"]["schema"]["$ref"].rpartition("/")[2]
    fields = description["components"]["schemas"][name]["properties"]
    assert set(fields) == {"file", *DatasetOptions.model_fields}


@sqlite_only
@pytest.mark.parametrize(("spec", "field", "cause"), BAD_SPECS, ids=range(len(BAD_SPECS)))
def test_bad_spec_names_the_field_and_the_cause(api, queue, spec, field, cause):
    problem = problem_of(post_text(api, json.dumps({"dataset_id": DATASET.id, **spec})), 422)
    (error,) = problem["errors"]
    assert error["field"] == field
    assert cause in error["message"]
    assert problem["detail"] == f"{field}: {error['message']}"
    assert api.get("/jobs").json() == []


@sqlite_only
def test_network_must_fit_the_largest_live_worker(api, queue):
    spec = {"dataset_id": DATASET.id, "network": {"hidden": [50_000, 50_000]}}
    queue.do(workers.beat, WORKER)
    assert "a worker has 8.6 GB" in problem_of(api.post("/jobs", json=spec), 422)["detail"]
    assert api.get("/jobs").json() == []


def test_odd_bodies_never_break_the_server(api, queue):
    for text in (
        "",
        "{",
        "[]",
        "NaN",
        b"\xff\xfe\xfd",
        "[" * 100_000,
        " " * 2**21,
        '{"seed": ' + "9" * 5000 + "}",
        r'{"dataset_id": "a\u0000b"}',
        r'{"dataset_id": "\ud800"}',
        r'{"dataset_id": "toy", "\ud800": 1, "\u0000": Infinity}',
        r'{"dataset_id": "toy", "kind": "\ud800", "regularizers": [{"type": "\ud800"}]}',
        r'{"dataset_id": "toy", "network": {"type": [NaN]}, "regularizers": [{"type": {}}, 1]}',
    ):
        response = post_text(api, text)
        assert 400 <= response.status_code < 500
        assert problem_of(response, response.status_code)["detail"]
    assert api.get("/jobs").json() == []


def depth_of(value):
    inner = list(value.values()) if isinstance(value, dict) else value
    return 1 + max(map(depth_of, inner), default=0) if isinstance(inner, list) else 0


TRICKY_TEXT = st.text('[]{}"\\a')


@given(
    st.recursive(TRICKY_TEXT, lambda inner: st.lists(inner) | st.dictionaries(TRICKY_TEXT, inner))
)
def test_depth_is_measured_outside_strings(value):
    assert json_depth(json.dumps(value).encode()) == depth_of(value)


@sqlite_only
def test_deep_nesting_is_refused_wherever_json_is_read(api):
    deep = b"[" * 33 + b"]" * 33
    for path in ("/jobs", "/models/x/predict"):
        for content in (deep, iter([deep[:20], deep[20:]])):
            response = api.post(path, content=content, headers={"Content-Type": "application/json"})
            assert "nested more than 32" in problem_of(response, 400)["detail"]
    file = {"file": ("toy.csv", toy_csv())}
    problem_of(api.post("/datasets", files=file, data={"kinds": "[" * 100_000}), 422)


@sqlite_only
def test_forms_and_other_bodies_are_limited(api, stranger):
    file = ("file", ("toy.csv", toy_csv()))
    for path in ("/datasets", "/models/x/predict"):
        for excess, cause in (
            ({"files": [file, file]}, "Too many files"),
            ({"files": [file], "data": {"missing": ["?"] * 101}}, "Too many fields"),
            ({"files": [file], "data": {"sheet": "x" * (2**20 + 1)}}, "maximum size"),
        ):
            assert cause in problem_of(api.post(path, **excess), 400)["detail"]
    chunks = [b"a=" + b"x" * 2**19] * 3
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    problem_of(api.post("/datasets", content=iter(chunks), headers=form), 413)
    assert stranger.post("/sign-in", content=iter(chunks), headers=form).status_code == 413


def test_unknown_ids_are_not_found(api):
    for name in ("nothing", "a%00b"):
        for path in ("datasets/%s", "jobs/%s", "jobs/%s/events", "runs/%s", "runs/%s/curve", "%s"):
            problem_of(api.get(path % name), 404)
        problem_of(api.get(f"/runs/{name}/weights"), 404)
        problem_of(api.post(f"/jobs/{name}/cancel"), 404)
        problem_of(api.post(f"/samples/{name}"), 404)


@sqlite_only
def test_wrong_method_is_answered_with_all_the_right_ones(api):
    assert api.put("/jobs").headers["allow"] == "GET, HEAD, POST"
    assert api.put("/datasets/inspect").headers["allow"] == "POST"


@sqlite_only
def test_bad_parameter_is_named(api, queue):
    events = f"/jobs/{queue.submit()}/events"
    for response, field in (
        (api.get("/jobs", params={"offset": 10**30}), "offset"),
        (api.get("/datasets", params={"limit": 0}), "limit"),
        (api.get(events, headers={"Last-Event-ID": "x"}), "last-event-id"),
    ):
        assert problem_of(response, 422)["errors"][0]["field"] == field


@sqlite_only
def test_error_outside_the_api_is_a_page(api):
    response = api.get("http://127.0.0.1:8000/jobs/<b>")
    assert response.status_code == 404
    assert response.headers["content-type"].startswith("text/html")
    assert "&lt;b&gt;" in response.text


@sqlite_only
def test_outage_of_the_database_is_a_503(api, monkeypatch):
    def refuse(*_):
        raise OperationalError("SELECT secret", {}, OSError("connection refused"))

    monkeypatch.setattr(tokens, "identify", refuse)
    assert "secret" not in problem_of(api.get("/jobs"), 503)["detail"]
