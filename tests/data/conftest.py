import pytest

from tests.data.tables import Uploader


@pytest.fixture(scope="module")
def uploader(tmp_path_factory) -> Uploader:
    return Uploader(tmp_path_factory.mktemp("uploads"))
