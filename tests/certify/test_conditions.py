"""The conditions without which a certificate is void."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from justright.certify.certificate import sample_for
from justright.certify.sample import draw_sample
from justright.certify.sizes import Sizes
from justright.data import folder as files
from justright.data.pool import Pool
from justright.errors import JobFailed
from justright.pipeline.reveal import score_on_test_rows
from justright.serving import bundle
from justright.spec.certify import CertifyJob
from tests.certify.helpers import QUICK, certified, dataset, pictures
from tests.models.helpers import ROW, shops

USUAL = CertifyJob(dataset_id="")


def on_the_bound(folder, table):
    """Which of a table's rows the bound counts."""
    pooled = np.concatenate([np.flatnonzero(table["split"] == s) for s in ("train", "validation")])
    return pl.int_range(len(table)).is_in(pooled[sample_for(USUAL, Pool.load(folder)).counted])


def shop_dataset(folder, table):
    """Split as it says, so that a change of labels moves no row."""
    return dataset(folder, table, target="label", split_column="split")


@pytest.mark.parametrize("prior", ["learnt", "data_free"])
def test_no_method_opens_the_test_rows(tmp_path, prior):
    folder = shop_dataset(tmp_path, shops().select(*ROW, "label", "split"))
    (folder / files.TEST_FILE).unlink()

    job = certified(folder, prior=prior, **QUICK)

    bounds = [each.bound for each in job.result.candidates]
    assert len(bounds) == 2 and job.result.bound == job.certificate.bound == min(bounds)
    assert job.verify().verified


@pytest.mark.parametrize(
    ("method", "learnt"), [("hold_out", bundle.ONNX_FILE), ("pac_bayes", bundle.PRIOR_FILE)]
)
def test_the_bounds_rows_shape_neither_the_prior_nor_the_preprocessing(tmp_path, method, learnt):
    table = shops().select(*ROW, "label", "split", only_there=0.0)
    before = shop_dataset(tmp_path / "before", table)
    there = on_the_bound(before, table)
    changes = {"size": pl.col("size") * 50, "only_there": pl.col("size"), "town": pl.lit("east")}
    changed = table.with_columns(
        pl.when(there).then(value).otherwise(name).alias(name)
        for name, value in (changes | {"label": pl.lit("new")}).items()
    )
    after = shop_dataset(tmp_path / "after", changed)

    one, other = (certified(each, method=method, **QUICK) for each in (before, after))

    for name in (learnt, bundle.PREPROCESSING_FILE):
        assert one.files[name] == other.files[name]
    assert other.predictor.info.classes == ["low", "mid", "top"]
    assert one.result.training_error < 0.5
    assert other.result.training_error == other.result.bound == 1
    assert score_on_test_rows(other.predictor, after).error < 0.5


def test_images_get_the_classes_and_scales_of_the_rows_outside(tmp_path):
    parts = {"train": pictures(300), "val": pictures(50, seed=1), "test": pictures(50, seed=2)}
    given = {f"{name}_{part}": each for part in parts for name, each in parts[part].items()}
    before = dataset(tmp_path / "before", given)
    counted = sample_for(USUAL, Pool.load(before)).counted
    rare = counted[counted < 300][:10]
    given["y_train"][rare] = -1  # a class that sorts first, and so moves the others
    given["x_train"][rare] //= 4
    after = dataset(tmp_path / "after", given)

    one, other = (certified(each, method="hold_out", **QUICK) for each in (before, after))

    assert one.files[bundle.ONNX_FILE] == other.files[bundle.ONNX_FILE]
    assert (one.result.training_error, other.result.training_error) == (0, 10 / len(counted))
    assert score_on_test_rows(other.predictor, after).error == 0


def test_a_unit_is_drawn_whole_whatever_its_size_and_counted_by_a_random_row():
    sizes = np.tile([1, 9], 1000)
    units = np.arange(2000).repeat(sizes)

    sample = draw_sample(units, Sizes(600, 200, 1200))

    bound = np.concatenate([sample.counted, sample.repeats])
    assert sorted([*bound, *sample.outside]) == list(range(len(units)))
    assert len(set(units[sample.counted])) == 600
    assert set(units[bound]).isdisjoint(units[sample.outside])
    assert set(units[sample.watched]).isdisjoint(units[sample.learnt])
    large = sample.counted[sizes[units[sample.counted]] == 9]
    assert 260 < len(large) < 340
    assert set(large % 10) == set(range(1, 10))


def test_groups_count_once(tmp_path):
    table = shops().select(*ROW, "label", shop=pl.int_range(600) // 6)
    folder = dataset(tmp_path, table, target="label", group_column="shop")

    evidence = certified(folder, method="hold_out", **QUICK).result.evidence

    assert (evidence.units, evidence.rows) == (24, 144)


@pytest.mark.parametrize("targets", [["sales"], ["sales", "staff"]])
def test_a_regression_is_scored_by_its_clipped_absolute_error(tmp_path, targets):
    table = shops().select(*ROW, *targets, "split")
    folder = dataset(tmp_path, table, target=targets, split_column="split")
    clip = 300 if len(targets) == 1 else 0.5
    job = certified(folder, method="hold_out", clip=clip, **QUICK)

    rows = table.filter(on_the_bound(folder, table))
    misses = np.abs(job.predictor.predict(rows.to_dicts()).outputs - rows[targets].to_numpy())
    if len(targets) > 1:
        misses /= list(job.predictor.preprocessing.target.spreads.values())
    assert 0.1 < np.mean(misses.mean(axis=1) > clip) < 0.9
    expected = misses.mean(axis=1).clip(max=clip).mean()
    assert job.result.training_error == pytest.approx(expected, rel=1e-5)
    assert expected < job.result.bound < clip


def test_a_class_list_that_the_outside_rows_cannot_give_is_refused(tmp_path):
    table = shops().select(*ROW, "label", "split")
    there = on_the_bound(shop_dataset(tmp_path / "before", table), table)
    table = table.with_columns(label=pl.when(there).then("label").otherwise(pl.lit("low")))

    with pytest.raises(JobFailed, match="outside the bound have only one class"):
        certified(shop_dataset(tmp_path / "after", table), **QUICK)


def test_a_wild_target_among_the_bounds_rows_costs_only_the_clip(tmp_path):
    table = shops().select(*ROW, "sales", "split")
    options = {"target": "sales", "split_column": "split"}
    there = on_the_bound(dataset(tmp_path / "before", table, **options), table)
    wild = pl.when(there & (there.cum_sum() <= 20)).then(pl.col("sales") * 1000)
    folder = dataset(tmp_path / "after", table.with_columns(wild.otherwise("sales")), **options)

    result = certified(folder, **QUICK).result

    for each in result.candidates:
        assert 20 / 144 < each.training_error / each.evidence.clip < 20 / 144 + 0.2


@pytest.mark.parametrize("kind", ["table", "images"])
def test_copies_among_the_test_rows_count_once(tmp_path, kind):
    rng = np.random.default_rng(0)
    x, y = rng.integers(256, size=(200, 9), dtype=np.uint8), rng.integers(2, size=200)
    x, y = x.repeat(10, axis=0), y.repeat(10)
    if kind == "table":
        folder = dataset(tmp_path, pl.DataFrame(x).with_columns(y=y), target="y")
    else:
        folder = dataset(tmp_path, {"x": x.reshape(-1, 3, 3), "y": y})

    score = score_on_test_rows(certified(folder, method="hold_out", **QUICK).predictor, folder)

    exact = binomtest(round(40 * score.error), 40).proportion_ci()
    assert score.error_interval == pytest.approx(tuple(exact))
    assert "400 test rows as 40" in score.warnings[0]


def test_the_statement_names_signs_that_the_rows_are_no_random_sample(tmp_path):
    table = shops().select("size", "label", patient=pl.int_range(pl.len()) % 40)
    folders = [
        dataset(tmp_path / str(place), table, target="label", **options)
        for place, options in enumerate([{}, {"group_column": "patient"}])
    ]
    ungrouped, grouped = (certified(each, method="hold_out", **QUICK) for each in folders)

    assert "But the rows seem to be grouped by 'patient'" in ungrouped.result.summary
    assert "But" not in grouped.result.summary
    assert any("comes again and again" in each for each in ungrouped.result.assumptions)
    assert ungrouped.verify().verified
