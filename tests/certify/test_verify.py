"""A verification catches an altered certificate, model or data."""

from dataclasses import replace

import numpy as np
import onnx
import polars as pl
import pytest

from justright.certify.certificate import Claim, write_certificate
from justright.certify.verify import verify, verify_from_upload
from justright.data.pool import Pool
from justright.serving import bundle
from tests.certify.helpers import QUICK, certified, dataset
from tests.models.helpers import ROW, shops

TABLE = shops().select(*ROW, "label", "split")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return dataset(tmp_path_factory.mktemp("shops"), TABLE, target="label", split_column="split")


@pytest.fixture(scope="module")
def job(folder):
    return certified(folder, job_number=3, method="pac_bayes", prior="data_free", **QUICK)


def failed_check(found):
    assert not found.verified and found.summary.startswith("Not verified")
    return found.checks[-1].name


def forged(job, evidence=None, **claimed):
    """With hashes and arithmetic that agree with the changes."""
    old = job.certificate
    claim = Claim(old.settings, old.job_number, old.model_id, old.method, old.prior_sigmas)
    pool, evidence = Pool.load(job.folder), old.evidence.model_copy(update=evidence)
    return write_certificate(replace(claim, **claimed), evidence, job.files, pool)


def with_file(job, name, content):
    info = job.predictor.info
    changed = replace(job, files=job.files | {name: content})
    info.onnx_sha256 = forged(changed).model_sha256
    return replace(job, files=changed.files | {bundle.INFO_FILE: bundle.info_file(info)})


def test_an_honest_certificate_is_verified_from_the_original_file(job, folder):
    found = verify_from_upload(job.certificate, job.files, folder.parent / "upload.csv")

    assert found.verified and all(check.passed for check in found.checks)
    assert "certify job number 3" in found.not_checked[-1]


@pytest.mark.parametrize(
    "change",
    [{"bound": 0.1}, {"confidence": 0.99}, {"job_number": 1}, {"assumptions": []}, {"costs": []}],
)
def test_an_altered_figure_is_caught(job, change):
    altered = job.certificate.model_copy(update=change)
    assert failed_check(verify(altered, job.files, job.folder)) == "Arithmetic"


@pytest.mark.parametrize(
    ("change", "check"),
    [
        ({"evidence": {"unit_error": 0.01, "row_error": 0.01}}, "Evidence"),
        ({"evidence": {"kl": 0.0}}, "Evidence"),
        ({"evidence": {"units": 10**6}}, "Evidence"),
        ({"sigmas": [0.123, 0.123]}, "Conditions"),
        ({"job_number": 1}, "Record"),
    ],
)
def test_a_forgery_whose_arithmetic_is_right_is_caught(job, change, check):
    assert failed_check(verify(forged(job, **change), job.files, job.folder)) == check


def test_an_altered_or_missing_file_is_caught(job):
    for name in job.certificate.files_sha256:
        altered = job.files | {name: job.files[name] + b" "}
        missing = {other: each for other, each in job.files.items() if other != name}
        for files in (altered, missing):
            assert failed_check(verify(job.certificate, files, job.folder)) == "Model"


def test_the_divergence_comes_from_the_weights_in_the_onnx_file(job):
    model = onnx.load_model_from_string(job.files[bundle.ONNX_FILE])
    [noise] = (each for each in model.graph.initializer if each.name.endswith("1.bias.deviation"))
    quieter = onnx.numpy_helper.to_array(noise) * np.float32(0.999)
    noise.CopyFrom(onnx.numpy_helper.from_array(quieter, noise.name))
    changed = with_file(job, bundle.ONNX_FILE, model.SerializeToString())

    assert failed_check(verify(forged(changed), changed.files, job.folder)) == "Evidence"


def test_preprocessing_that_saw_the_bounds_rows_is_caught(job, folder):
    changed = with_file(
        job, bundle.PREPROCESSING_FILE, (folder / "preprocessing.json").read_bytes()
    )
    assert failed_check(verify(forged(changed), changed.files, folder)) == "Conditions"


def test_a_shorter_file_of_another_model_is_caught(folder):
    one, other = (certified(folder, method="bit_count", seed=seed, **QUICK) for seed in (0, 1))
    changed = with_file(one, bundle.COMPRESSED_FILE, other.files[bundle.COMPRESSED_FILE])
    cut = with_file(one, bundle.COMPRESSED_FILE, one.files[bundle.COMPRESSED_FILE][:-5])

    assert one.verify().verified
    assert one.result.evidence.file_bits == 8 * len(one.files[bundle.COMPRESSED_FILE])
    for each in (changed, cut):
        assert failed_check(verify(forged(each), each.files, folder)) == "File"


@pytest.mark.parametrize("row", [0, 4], ids=["train", "test"])
def test_one_altered_cell_is_caught(job, tmp_path, row):
    altered = TABLE.with_columns(pl.col("size") + (pl.int_range(pl.len()) == row))
    altered.write_csv(path := tmp_path / "altered.csv")

    assert failed_check(verify_from_upload(job.certificate, job.files, path)) == "Data"
