from tests.models.conftest import bench, run

__all__ = ["bench", "run"]
