import os
import time

import pytest

from justright.settings import Settings
from justright.store import datasets, tidying
from justright.store.artifacts import Artifacts
from tests.service.helpers import DATASET, sqlite_only


@pytest.fixture
def artifacts(tmp_path):
    return Artifacts(Settings(home=tmp_path / "host", storage_url=f"memory://{tmp_path}"))


def fetch(artifacts, folder, minutes_ago):
    artifacts.write(f"{folder}/rows", bytes(100))
    then = time.time() - 60 * minutes_ago
    os.utime(artifacts.local_folder(folder), (then, then))


def test_the_copies_used_longest_ago_make_room(artifacts):
    for minutes, name in enumerate("abcd", 2):
        fetch(artifacts, f"datasets/{name}", minutes)
    artifacts.local_folder("datasets/d")

    artifacts.cache.shrink(250, in_use=())
    assert sorted(artifacts.cache.folders()) == ["datasets/a", "datasets/d"]

    artifacts.cache.shrink(0, in_use=())
    assert artifacts.cache.folders() == ["datasets/d"]  # whoever just asked may still be reading
    assert (artifacts.local_folder("datasets/b") / "rows").read_bytes() == bytes(100)


@sqlite_only
def test_a_running_jobs_dataset_stays_and_a_deleted_one_goes(queue, artifacts):
    folder = queue.do(datasets.folder_of, DATASET.id)
    fetch(artifacts, folder, minutes_ago=60)
    fetch(artifacts, "datasets/deleted", minutes_ago=0)
    job_id = queue.submit()
    lease = queue.claim(job_id)

    tidying.tidy_cache(queue.db, artifacts, 0)
    assert artifacts.cache.folders() == [folder]

    queue.complete_pack(lease)
    queue.finish(job_id)
    tidying.tidy_cache(queue.db, artifacts, 0)
    assert artifacts.cache.folders() == []
