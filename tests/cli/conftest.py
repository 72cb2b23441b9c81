import random

import pytest


@pytest.fixture
def table(tmp_path):
    """200 rows. The target y follows x, and one row has no label."""
    values = random.Random(0).sample(range(10_000), 200)
    rows = [f"{value / 100},{'high' if value > 5000 else 'low'}" for value in values]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["x,y", *rows, "1.5,"]))
    return path
