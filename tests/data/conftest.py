from functools import partial

import pytest

from tests.data.tables import Uploader


@pytest.fixture(scope="module")
def uploader(tmp_path_factory) -> Uploader:
    return Uploader(tmp_path_factory.mktemp("uploads"))


@pytest.fixture
def build(uploader):
    """Build an upload that brings its own labels."""
    return partial(uploader.build, target=None)
