"""Predictions from JSON rows and from tables."""

import io
import json

import numpy as np
import polars as pl
import pytest

from justright.serving import inputs, predictor
from tests.data.files import workbook
from tests.models.helpers import ROW, npz, numbers, ok, shops
from tests.service.helpers import problem_of

NEW = shops(rows=10, seed=1).select(*ROW)


def test_a_class_comes_with_probabilities_by_name(bench, classifier):
    answer = ok(bench.predict(classifier, ROW | {"size": 3, "town": "west"}, ROW | {"size": -3}))
    assert [each["label"] for each in answer["predictions"]] == ["top", "low"]
    probabilities = answer["predictions"][0]["probabilities"]
    assert list(probabilities) == ["low", "mid", "top"]
    assert sum(probabilities.values()) == pytest.approx(1)
    assert answer["warnings"] == []


def test_a_value_comes_in_the_targets_units_inside_its_interval(bench, regressor):
    [answer] = ok(bench.predict(regressor, ROW))["predictions"]
    reach = bench.model(regressor)["calibration"]["targets"][0]["half_width"]
    assert answer["value"] == pytest.approx(5400, abs=400)
    assert answer["interval"] == pytest.approx([answer["value"] - reach, answer["value"] + reach])


def dated(table, layout):
    return table.with_columns(pl.col("opened").str.to_date().dt.strftime(layout))


def test_a_row_gets_the_same_answer_alone_among_ten_and_from_a_file(bench, classifier):
    together = numbers(bench.predict(classifier, *NEW.to_dicts()))
    alone = np.concatenate([numbers(bench.predict(classifier, row)) for row in NEW.to_dicts()])
    np.testing.assert_allclose(alone, together, atol=1e-6)
    np.testing.assert_allclose(numbers(bench.predict_file(classifier, NEW)), together, atol=1e-6)
    assert len(np.unique(together[:, 0])) == 10


@pytest.mark.parametrize(
    "respelled",
    [
        NEW.select(reversed(NEW.columns)).write_csv(),
        NEW.with_columns(label=pl.lit("top")).write_csv(),
        NEW.rename(str.upper).with_columns(pl.col("TOWN").str.to_uppercase()).write_csv(),
        NEW.write_csv(separator=";", decimal_comma=True),
        "New shops\n\n" + NEW.write_csv() + "\n\n",
        NEW.write_csv(line_terminator="\n\n"),
        NEW.write_csv().encode("utf-16"),
        NEW.write_ndjson(),
        dated(NEW, "%m/%d/%y").write_csv(),
        dated(NEW, "%d %B %Y").write_csv(separator="\t"),
    ],
    ids=["order", "target", "case", "commas", "title", "spaced", "utf-16", "json", "US", "months"],
)
def test_columns_match_by_name_however_the_file_is_saved(bench, classifier, respelled):
    response = bench.predict_file(classifier, respelled)
    assert ok(response) == ok(bench.predict_file(classifier, NEW))


def test_json_takes_training_spellings_and_plain_numbers_alike(bench):
    table = shops().select("size", "sales", code=pl.int_range(600) % 3, open=pl.col("size") > 0)
    table = table.with_columns(pl.col("code").cast(pl.String).replace("2", "2+"))
    content = table.write_csv(separator=";", decimal_comma=True).encode()
    job = bench.train(bench.upload(content, target="sales"))
    rows = {"size": "1,5", "code": "1", "open": "TRUE"}, {"size": 1.5, "code": 1.0, "open": True}
    answer = ok(bench.predict(job, *rows))
    assert answer["predictions"][0] == answer["predictions"][1]
    assert answer["warnings"] == []


def test_a_point_that_looks_like_a_thousands_separator_is_warned_of(bench):
    job = bench.train(bench.upload(shops().select("sales", "town", "label"), target="label"))
    [warning] = ok(bench.predict_file(job, "sales;town\n5.100;west\n4.800;west\n"))["warnings"]
    assert "'5.100' was read with '.' as its decimal mark" in warning


def test_what_surrounds_the_table_is_not_predicted(bench, classifier):
    names, *rows = NEW.select(*ROW).write_csv().splitlines()
    lines = [names, "m²,years,,", *rows[:5], "", names, *rows[5:], "Total,9,,", "Source: a shop"]
    answer = ok(bench.predict_file(classifier, "\n".join(lines)))
    assert answer["predictions"] == ok(bench.predict_file(classifier, NEW))["predictions"]
    assert "Left out 4 rows" in answer["warnings"][0]


def test_an_ambiguous_date_follows_training_or_an_option(bench, classifier):
    def file(opened):
        return pl.DataFrame([ROW | {"opened": opened}])

    table = dated(shops(), "%m/%d/%Y").select(*ROW, "label")
    job = bench.train(bench.upload(table, target="label"))
    answer = ok(bench.predict_file(job, file("03/04/2021")))
    assert answer["predictions"] == ok(bench.predict(job, ROW))["predictions"]
    assert "read month first, as in training" in answer["warnings"][0]
    assert ok(bench.predict_file(job, file("25/03/2021"))) == ok(
        bench.predict_file(job, file("2021-03-25"))
    )

    refusal = problem_of(bench.predict_file(classifier, file("04/03/2021")), 422)
    assert "Set date_order" in refusal["detail"]
    settled = bench.predict_file(classifier, file("04/03/2021"), date_order="day_first")
    assert ok(settled) == ok(bench.predict(classifier, ROW))


def test_the_units_and_missing_codes_of_training_hold_at_prediction(bench):
    table = shops().select(pl.format("{} m", "size"), pl.col("age").fill_null(-200), "label")
    job = bench.train(bench.upload(table, target="label", missing=["-200"]))
    expected = ok(bench.predict(job, {"size": 1.5, "age": None}))
    assert ok(bench.predict(job, {"size": "1.5 m", "age": -200})) == expected
    assert ok(bench.predict_file(job, "size,age\n1.5m,-200.0\n")) == expected
    book = workbook([["Notes"]] * 9, [["size", "age"], [1.5, "lost"]])
    assert ok(bench.predict_file(job, book, sheet="S2", missing=["lost", "x"])) == expected


def test_no_row_that_may_be_data_is_dropped(bench, classifier):
    text = "town,size,age,opened\nnorth,1,2,2021-01-01\nwest,,,\n,,,\nTotal,3,4,2021-01-01\n"
    blank = dict.fromkeys(ROW)
    response = bench.predict_file(classifier, text)
    expected = numbers(bench.predict(classifier, blank | {"town": "west"}, blank))
    assert len(numbers(response)) == 4
    np.testing.assert_allclose(numbers(response)[1:3], expected, atol=1e-6)
    assert "Kept 1 blank row" in ok(response)["warnings"][0]


def test_a_file_of_one_row_is_enough(bench, classifier):
    from_file = bench.predict_file(classifier, pl.DataFrame([ROW]))
    assert ok(from_file) == ok(bench.predict(classifier, ROW))


def test_tables_without_names_predict_by_position(bench):
    table = shops().select("size", "staff", "sales")
    job = bench.train(
        bench.upload(table.write_csv(include_header=False).encode(), target="column_3")
    )
    expected = numbers(bench.predict(job, {"column_1": 0.5, "column_2": 4}))
    np.testing.assert_allclose(numbers(bench.predict_file(job, "0.5,4\n")), expected)

    expected = numbers(bench.predict(job, {"column_1": None, "column_2": 4}))
    np.testing.assert_allclose(numbers(bench.predict_file(job, ",4\n")), expected)

    x = table.drop("sales").to_numpy()
    job = bench.train(bench.upload(npz(x=x, y=table["sales"].to_numpy())))
    expected = numbers(bench.predict(job, {"x1": x[0, 0], "x2": x[0, 1]}))
    np.testing.assert_allclose(numbers(bench.predict_file(job, npz(x=x[:1]))), expected)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"town": "Atlantis"}, "Column 'town' has 'Atlantis' in row 2, unseen in training"),
        ({"size": None}, "Column 'size' is missing in row 2"),
        ({"size": 1e30}, "far outside"),
        ({"colour": "red"}, "does not use these columns: 'colour'"),
        ({"town": "\ud800"}, "Column 'town'"),
    ],
)
def test_an_odd_value_gets_an_answer_and_a_warning(bench, classifier, change, words):
    content = json.dumps({"rows": [ROW, ROW | change]})
    response = bench.api.post(f"/models/{classifier['model_id']}/predict", content=content)
    [warning] = ok(response)["warnings"]
    assert words in warning
    assert numbers(response).sum(axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize("value", [1e39, "1e39", 10**400, float("-inf"), "tall", True, [1]])
def test_what_is_no_number_is_refused_with_its_row_and_column(bench, classifier, value):
    content = json.dumps({"rows": [ROW, ROW | {"size": value}]})
    response = bench.api.post(f"/models/{classifier['model_id']}/predict", content=content)
    detail = problem_of(response, 422)["detail"]
    assert "Column 'size'" in detail
    assert "row 2" in detail


def test_a_stray_word_in_a_file_is_missing_as_in_training_and_named(bench, classifier):
    rows = [ROW | {"age": "3"}, ROW | {"age": "new"}]
    response = bench.predict_file(classifier, pl.DataFrame(rows))
    expected = numbers(bench.predict(classifier, ROW, ROW | {"age": None}))
    np.testing.assert_allclose(numbers(response), expected)
    assert "Column 'age' has 'new' in row 2" in ok(response)["warnings"][0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (NEW.rename({"size": "sise"}), "no column 'size', which the model needs. Is 'sise'"),
        (NEW.with_columns(size=pl.lit("big")), "needs a number there"),
        (NEW.with_columns(size=1e39), "too large"),
        (NEW.clear(), "no rows"),
        (NEW.write_csv() + "1,2,north,2021-01-01,9\n", "more cells in row 12"),
        (b"", "is empty"),
        (b"PK\x03\x04cut", "damaged"),
    ],
    ids=["column", "words", "huge", "header", "long-row", "empty", "zip"],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(bench, classifier, content, words):
    assert words in problem_of(bench.predict_file(classifier, content), 422)["detail"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"rows": [{"size": 1}]}', "Row 1 has no column 'age', 'town', 'opened'"),
        ('{"rows": []}', "rows: List should have at least 1 item"),
        ('{"rows": [[1, 2]]}', "rows.0"),
        ('{"row": [{}]}', "There is no such field"),
        ("[]", "not a JSON object"),
        ("{", "not JSON"),
    ],
)
def test_a_body_that_cannot_be_used_is_refused_with_the_cause(bench, classifier, body, words):
    response = bench.api.post(f"/models/{classifier['model_id']}/predict", content=body)
    assert words in problem_of(response, 422)["detail"]


def test_limits_are_stated_when_they_are_passed(bench, classifier, monkeypatch):
    assert "16.0 MiB" in problem_of(bench.predict(classifier, {"a": "x" * 2**24}), 413)["detail"]
    monkeypatch.setattr(predictor, "MOST_NUMBERS", 20)
    assert "30 numbers" in problem_of(bench.predict_file(classifier, NEW), 413)["detail"]
    monkeypatch.setattr(inputs, "MOST_ROWS", 9)
    assert "9 at a time" in problem_of(bench.predict_file(classifier, NEW), 413)["detail"]


def test_a_file_may_be_larger_than_other_bodies_and_keeps_its_order(bench, regressor):
    table = pl.concat([NEW] * 5000)
    assert len(table.write_csv()) > 2**20
    expected = np.tile(numbers(bench.predict_file(regressor, NEW)), (5000, 1))
    np.testing.assert_allclose(numbers(bench.predict_file(regressor, table)), expected, rtol=1e-6)


def test_dropout_samples_follow_the_seed_and_not_the_other_rows(bench, classifier):
    def sampled(*rows, seed):
        return ok(bench.predict(classifier, *rows, samples=50, seed=seed))["predictions"][-1]

    answer = sampled(ROW, seed=1)
    tops = [sample["top"] for sample in answer["samples"]]
    assert answer == sampled(ROW, seed=1) != sampled(ROW, seed=2)
    assert sampled(*NEW.to_dicts(), ROW, seed=1)["spread"] == pytest.approx(answer["spread"], 1e-4)
    assert answer["spread"]["top"] == pytest.approx(np.std(tops), 1e-4)
    assert len(tops) == 50 and np.std(tops) > 0.01
    assert (
        answer["probabilities"]
        == ok(bench.predict(classifier, ROW))["predictions"][0]["probabilities"]
    )


def test_a_model_without_dropout_refuses_to_sample(bench, regressor):
    assert "without dropout" in problem_of(bench.predict(regressor, ROW, samples=5), 422)["detail"]


def test_csv_has_the_same_numbers_and_no_formula(bench):
    names = {"low": "=1+1", "mid": "-1", "top": "@SUM(A1)"}
    table = shops().select("size", "town", pl.col("label").replace(names))
    job = bench.train(bench.upload(table, target="label"))
    new = table.with_columns(pl.col("town").replace("west", "east"))
    response = bench.predict_file(job, new, format="csv")
    written = pl.read_csv(io.BytesIO(response.content), schema_overrides={"label": pl.String})
    assert set(written["label"]) == {"'=1+1", "-1", "'@SUM(A1)"}
    assert all(title[0].isalpha() for title in written.columns)
    np.testing.assert_allclose(
        written.drop("label"), numbers(bench.predict_file(job, new)), atol=1e-6
    )
    assert "'east'" in json.loads(response.headers["justright-warnings"])[0]


def test_several_targets_each_get_a_value_and_an_interval(bench):
    job = bench.train(bench.shops("sales", "staff"))
    [answer] = ok(bench.predict(job, ROW))["predictions"]
    widths = {name: high - low for name, (low, high) in answer["interval"].items()}
    assert list(answer["value"]) == ["sales", "staff"]
    assert 500 < widths["sales"] < 2500 and 2 < widths["staff"] < 8
    titles = bench.predict_file(job, NEW, format="csv").text.splitlines()[0]
    assert titles == "value_sales,value_staff,lower_sales,lower_staff,upper_sales,upper_staff"
