import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from justright.errors import InvalidInput
from justright.settings import Settings
from justright.store import datasets, folders, tables
from justright.store.artifacts import Artifacts
from tests.service.helpers import DATASET, at_once


@pytest.fixture(params=["folder", "remote"])
def artifacts(request, tmp_path):
    url = None if request.param == "folder" else f"memory://{tmp_path}"
    return Artifacts(Settings(home=tmp_path / "home", storage_url=url))


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "source").mkdir()
    (folder / "train").write_bytes(b"rows")
    (folder / "info").write_bytes(b"{}")
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_file_comes_back_as_it_was_written(artifacts):
    content = bytes(range(256)) * 10_000
    artifacts.write("jobs/a/weights", content)
    with artifacts.open("jobs/a/weights") as file:
        assert file.read() == artifacts.read("jobs/a/weights") == content


def test_workers_that_fetch_a_folder_together_each_see_it_whole(artifacts, source):
    artifacts.put_folder(source, "datasets/a")
    seen = at_once(*[lambda: contents(artifacts.local_folder("datasets/a"))] * 4)
    assert seen == [contents(source)] * 4


def test_remote_folder_is_fetched_only_once(tmp_path, source):
    artifacts = Artifacts(Settings(home=tmp_path / "home", storage_url=f"memory://{tmp_path}"))
    artifacts.put_folder(source, "datasets/a")
    artifacts.local_folder("datasets/a")
    artifacts.write("datasets/a/train", b"not fetched")
    assert contents(artifacts.local_folder("datasets/a")) == contents(source)


def test_simultaneous_uploads_of_one_dataset_keep_one_copy(db, settings, source):
    added = at_once(*[lambda: datasets.add(db, Artifacts(settings), DATASET, source)] * 4)
    assert added == [added[0]] * 4
    assert len(list(settings.home.rglob("train"))) == 1


def test_upload_that_breaks_halfway_leaves_nothing(db, settings, source):
    (source / "vanished").symlink_to(source / "nowhere")
    with pytest.raises(FileNotFoundError):
        datasets.add(db, Artifacts(settings), DATASET, source)
    with db.begin() as tx:
        assert datasets.list_recent(tx) == []
    assert list(settings.home.glob("artifacts/datasets/*")) == []


def test_files_stay_if_the_answer_to_their_rows_commit_is_lost(db, settings, source):
    def commit_and_break(connection):
        connection.connection.commit()
        raise OperationalError("COMMIT", None, OSError(), connection_invalidated=True)

    row = {"id": "a", "name": "a.csv", "bytes": 4}
    event.listen(db, "commit", commit_and_break, once=True)
    with pytest.raises(OperationalError):
        folders.add_once(db, Artifacts(settings), tables.upload, row, source)
    with db.begin() as tx:
        folder = tx.execute(tables.upload.select()).one().folder
    assert contents(Artifacts(settings).local_folder(folder)) == contents(source)


def test_unknown_kind_of_store_names_the_setting(tmp_path):
    with pytest.raises(InvalidInput, match="JUSTRIGHT_STORAGE_URL"):
        Artifacts(Settings(home=tmp_path, storage_url="floppy://a"))
