"""A file is uploaded once, and any decision about it makes a new dataset."""

import polars as pl
import pytest
from sqlalchemy import update

from justright.models import ModelSummary, Score
from justright.store import datasets, reveals, uploads
from justright.store.artifacts import Artifacts
from justright.store.sql import now
from justright.store.tables import model, upload
from tests.data.tables import as_csv, as_rows, noise
from tests.service.helpers import sqlite_only

Y = [row % 3 for row in range(100)]
TABLE = {"x": noise(100), "who": [row // 4 for row in range(100)], "leak": Y, "y": Y}
FILE = {"file": ("visits.csv", as_csv(as_rows(TABLE)))}


def made(response):
    assert response.status_code == 201, response.text
    return response.json()


@pytest.fixture
def first(api):
    return made(api.post("/datasets", files=FILE, data={"target": "y"}))


def revised(api, dataset, **changes):
    return made(api.post(f"/datasets/{dataset['id']}/revise", json=changes))


def sealed_rows(app, dataset):
    services = app.state.services
    with services.engine.begin() as tx:
        folder = services.artifacts.local_folder(datasets.folder_of(tx, dataset["id"]))
    return set(pl.read_parquet(folder / "test.parquet")["x"])


def test_a_stored_upload_gives_the_same_dataset_as_the_file(api, first, settings):
    kept = made(api.post("/uploads", files=FILE))
    inspection = api.post(f"/uploads/{kept['id']}/inspect", json={}).json()

    assert [column["name"] for column in inspection["columns"]] == list(TABLE)
    assert made(api.post(f"/uploads/{kept['id']}/datasets", json=first["options"])) == first
    assert len(list(settings.home.glob("artifacts/uploads/*"))) == 1


@sqlite_only
def test_a_remedy_makes_a_new_dataset_with_the_same_test_rows(api, app, first):
    [leak] = first["suspicions"]
    second = revised(api, first, **leak["remedy"])
    third = revised(api, second, kinds={"who": "category"}, task="regression")

    assert (second["suspicions"], second["columns"][2]["kind"]) == ([], "ignored")
    assert [column["kind"] for column in third["columns"]][1:] == ["category", "ignored", "number"]
    assert sealed_rows(app, first) == sealed_rows(app, second) == sealed_rows(app, third)
    assert not any("first dataset" in warning for warning in third["warnings"])
    assert api.get(f"/datasets/{first['id']}").json() == first


@sqlite_only
@pytest.mark.parametrize("role", ["target", "group_column", "time_column"])
def test_an_ignored_column_can_be_given_another_use(api, first, role):
    ignoring = revised(api, first, kinds={"who": "ignored"})

    assert revised(api, ignoring, **{role: "who"})["options"][role] == "who"


@sqlite_only
def test_an_override_of_the_reading_has_its_own_id_even_if_no_value_changes(api, first):
    assert revised(api, first, missing=["-999"])["id"] != first["id"]


@sqlite_only
def test_another_split_replaces_the_last_and_says_which_test_rows_it_unseals(api, app, first):
    grouped = revised(api, first, group_column="who")
    timed = revised(api, grouped, time_column="who")
    moved = len(sealed_rows(app, first) - sealed_rows(app, timed))

    assert [each["split_by"] for each in (grouped, timed)] == ["group", "time"]
    assert f"{first['id']}, has {moved} test rows among" in timed["warnings"][-1]
    assert revised(api, timed, time_column=None)["id"] == first["id"]
    folds = api.post("/jobs", json={"dataset_id": timed["id"], "rows": {"folds": 3}})
    assert "is split by time" in folds.json()["detail"]


def test_datasets_of_one_file_and_target_count_their_reveals_together(api, db, first):
    others = [revised(api, first, seed=1), revised(api, first, target="x")]
    score, counts = Score(rows=20, loss=1, error=0.5, loss_interval=None, error_interval=(0, 1)), []
    for name, dataset in zip("abc", [first, *others], strict=True):
        row = {"id": name, "dataset_id": dataset["id"]}
        with db.begin() as tx:
            tx.execute(model.insert().values(**row, summary={}, info={}, folder=""))
            family, scored = (
                datasets.hold(tx, dataset["id"]).family,
                ModelSummary.model_construct(**row),
            )
            counts.append(reveals.add(tx, family, scored, score, "me").reveals)

    assert counts == [1, 2, 1]
    listed = api.get(f"/datasets/{first['id']}").json()["reveals"]
    assert [reveal["dataset_id"] for reveal in listed] == [first["id"], others[0]["id"]]


def test_an_upload_that_made_no_dataset_goes_after_a_day(api, db, first, settings):
    stale = made(api.post("/uploads", files={"file": ("stale.csv", "old")}))
    with db.begin() as tx:
        tx.execute(update(upload).values(used_at=now(-uploads.UNUSED_SECONDS - 60)))
    fresh = made(api.post("/uploads", files={"file": ("fresh.csv", "new")}))

    left = {folder.name.partition(".")[0] for folder in settings.home.glob("artifacts/uploads/*")}
    assert left == {first["upload_id"], fresh["id"]}
    gone = api.post(f"/uploads/{stale['id']}/datasets", json={})
    assert (gone.status_code, "Upload the file again" in gone.json()["detail"]) == (404, True)


@sqlite_only
def test_an_upload_in_a_remote_store_is_fetched_to_scratch(db, settings, tmp_path):
    artifacts = Artifacts(settings.model_copy(update={"storage_url": f"memory://{tmp_path}"}))
    (source := tmp_path / "source").mkdir()
    (source / uploads.FILE).write_text("cells")
    kept = uploads.add(db, artifacts, source, "a.csv")
    path, name = uploads.use(db, artifacts, kept.id, source)

    assert (path.read_text(), name, path.parents[1]) == ("cells", "a.csv", source)
