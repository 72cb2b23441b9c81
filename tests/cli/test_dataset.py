"""`justright dataset` shows a dataset, and changes it by its id."""

import json

import pytest
from typer.testing import CliRunner

from justright.cli.main import app
from justright.errors import InvalidInput
from tests.data.tables import as_csv, as_rows, noise


@pytest.fixture
def dataset(embedded_service):
    def run(*arguments):
        words = ["dataset", *map(str, arguments)]
        env = {**embedded_service.env, "COLUMNS": "120"}
        return CliRunner().invoke(app, words, env=env, catch_exceptions=False).stdout

    return run


def test_a_dataset_is_shown_and_then_changed_without_its_file(dataset, tmp_path):
    table = {"[red]a=b": [1, 1, 2, 3] * 25, "day": list(range(2000, 2100)), "y": noise(100)}
    (path := tmp_path / "days.csv").write_text(as_csv(as_rows(table)))
    shown = dataset(path, "--target", "y", "--time-column", "day")
    path.unlink()
    dataset_id = shown.split()[1].rstrip(":")

    assert "Split: by the time in 'day'" in shown
    assert "[red]a=b number 0 1 1 █▄▄ 3" in " ".join(shown.split())
    assert dataset(dataset_id) == shown
    changed = json.loads(dataset(dataset_id, "--kind", "[red]a=b=category", "--json"))
    assert (changed["columns"][0]["kind"], changed["split_by"]) == ("category", "time")
    with pytest.raises(InvalidInput, match="zip=category"):
        dataset(dataset_id, "--kind", "category")
