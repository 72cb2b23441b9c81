from tests.service.conftest import api, app, db, empty_db, queue, settings
from tests.service.test_runner import runner

__all__ = ["api", "app", "db", "empty_db", "queue", "runner", "settings"]
