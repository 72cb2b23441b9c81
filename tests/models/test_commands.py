"""The commands for models, against the server in this process."""

import io
import json

import numpy as np
import polars as pl
import pytest

from justright.client import Client
from justright.errors import NotFound
from justright.serving.predictor import Predictor
from tests.models.helpers import ROW, numbers, ok


def test_predict_prints_csv_and_keeps_warnings_apart(run, bench, classifier):
    rows = [ROW, ROW | {"town": "east"}]
    pl.DataFrame(rows).write_csv("new.csv")
    result = run("predict", classifier["model_id"], "new.csv")
    printed = pl.read_csv(io.StringIO(result.stdout)).drop("label")
    np.testing.assert_allclose(printed, numbers(bench.predict(classifier, *rows)), atol=1e-6)
    assert "Warning: Column 'town' has 'east'" in result.stderr
    result = run("predict", classifier["model_id"], "new.csv", "--json", "--samples", "3")
    assert len(json.loads(result.stdout)["predictions"][0]["samples"]) == 3


def test_test_prints_the_score_with_its_interval(run, bench, classifier, regressor):
    printed = run("test", classifier["model_id"]).stdout
    assert f"Error: {bench.model(classifier)['test']['error']:.2%} (" in printed
    assert "Inside the 90% interval of sales" in run("test", regressor["model_id"]).stdout


def test_a_combined_and_downloaded_model_predicts_as_the_client_does(run, bench, regressor):
    other = bench.train(regressor["dataset_id"], seed=5)
    printed = run("combine", regressor["runs"][0]["id"], other["runs"][0]["id"]).stdout
    model_id = printed.rpartition("Model: ")[2].strip()
    run("download", model_id)
    [record] = Predictor.load(f"{model_id}.zip").predict([ROW]).records()
    assert [record] == ok(bench.predict({"model_id": model_id}, ROW))["predictions"]
    assert (
        Client.from_environment().predict(model_id, [ROW]).predictions[0].value == record["value"]
    )


def test_a_download_that_is_refused_writes_no_file(run, tmp_path):
    with pytest.raises(NotFound, match="no model 'nope'"):
        run("download", "nope", "-o", "model.zip")
    assert list(tmp_path.iterdir()) == []
