"""An upload cannot make the server write elsewhere, open a connection or run anything."""

import io
import socket
import zipfile

import numpy as np
import onnx
import pytest
from PIL import Image

from justright.serving.answers import Answers, Titles
from justright.serving.session import open_session
from tests.data.files import workbook
from tests.service.helpers import problem_of, sqlite_only, toy_csv


@pytest.fixture
def bait():
    """The address of a listener of this test's own, which nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/table.csv"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def zip_of(entries, base=b""):
    with zipfile.ZipFile(content := io.BytesIO(base), "a") as archive:
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return content.getvalue()


def a_png(shade):
    Image.new("L", (8, 8), shade).save(content := io.BytesIO(), "png")
    return content.getvalue()


def upload(api, name, content, **options):
    return api.post("/datasets", files={"file": (name, content)}, data=options)


@sqlite_only
def test_no_name_in_or_of_an_archive_becomes_a_path(api, tmp_path):
    ways_out = ["../", "../../", "../../../", "..\\..\\", "a/../../../", f"{tmp_path}/"]
    images = {f"{'ab'[n % 2]}/{n}.png": a_png(n) for n in range(40)}
    for way in ways_out:
        for entries in ({f"{way}escaped.csv": toy_csv()}, images | {f"{way}escaped": a_png(0)}):
            options = {"target": "label"} if len(entries) == 1 else {}
            response = upload(api, f"{way}escaped.zip", zip_of(entries), **options)
            assert response.status_code in (201, 422), response.text
    assert list(tmp_path.rglob("escaped*")) == []


@sqlite_only
def test_no_address_or_path_that_a_user_gives_is_opened(api, bait, tmp_path):
    (local := tmp_path / "local.csv").write_bytes(toy_csv())
    for place in (bait, str(local)):
        problem_of(upload(api, place, place, target="label"), 422)
        problem_of(api.post("/datasets", data={"file": place, "target": "label"}), 422)
        problem_of(upload(api, "a.zip", zip_of({"a.csv": "a\n1"}), sheet=place), 422)

    link = f'<Relationships><Relationship Id="a" Target="{bait}" TargetMode="External"/>'
    formula = f'<row><c><f>WEBSERVICE("{bait}")</f><v>7</v></c></row>'
    linked = zip_of(
        {"xl/externalLinks/_rels/externalLink1.xml.rels": f"{link}</Relationships>"},
        base=workbook(formula * 3),
    )
    assert api.post("/datasets/inspect", files={"file": ("a.xlsx", linked)}).is_success

    images = zip_of({f"{'ab'[n % 2]}/{n}.png": a_png(n) for n in range(40)})
    dataset = {"dataset_id": upload(api, "images.zip", images).json()["id"]}
    for spec in (
        {"network": {"type": "pretrained", "backbone": bait}},
        {"network": {"type": "pretrained", "backbone": bait}, "kind": "certify"},
        {"network": {"type": "pretrained"}, "kind": "study", "vary": {"network.backbone": [bait]}},
    ):
        assert "backbone" in problem_of(api.post("/jobs", json=dataset | spec), 422)["detail"]


def test_onnx_file_cannot_take_its_weights_from_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["" : 18]> g () => (float[2] y) { y = Identity(w) }'
    )
    graph.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(2, np.float32), "w"))
    assert open_session(graph.SerializeToString()).run(None, {})[0].tolist() == [1, 1]
    onnx.save(graph, "m.onnx", save_as_external_data=True, location="private", size_threshold=0)

    with pytest.raises(Exception, match="model_path"):
        open_session((tmp_path / "m.onnx").read_bytes())


@sqlite_only
def test_broker_messages_are_only_ever_json(app):
    celery = app.state.services.dispatcher.celery
    assert (celery.conf.accept_content, celery.conf.task_serializer) == (["json"], "json")


def test_no_cell_is_a_formula_even_where_semicolons_part_the_cells():
    names = ["a;=1+1", "b\t@c", "d;-1"]
    answers = Answers(Titles(names), np.eye(3), None, [], files=["+e", "f\r=g", "h"])

    assert answers.to_csv().decode().split("\n")[:-1] == [
        "file,label,probability_a;'=1+1,probability_b\t'@c,probability_d;'-1",
        "'+e,a;'=1+1,1.0,0.0,0.0",
        "\"f\r'=g\",b\t'@c,0.0,1.0,0.0",
        "h,d;'-1,0.0,0.0,1.0",
    ]
