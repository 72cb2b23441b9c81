"""The bound that any compressed model has, from the length of its file."""

from collections.abc import Mapping
from pathlib import Path

from justright.certificates import CertifiedData, DatasetBound, Evidence
from justright.certify.evidence import Poll, measure
from justright.certify.proof import Terms, prove
from justright.certify.recipes import why_no_bound
from justright.certify.sample import draw_sample
from justright.certify.sizes import Sizes
from justright.data.folder import read_info
from justright.data.pool import Pool
from justright.serving import bundle
from justright.serving.predictor import Predictor

_CONFIDENCE = 0.95


def bound_of_file(
    files: Mapping[str, bytes], dataset_folder: Path, poll: Poll = lambda: None
) -> DatasetBound | str:
    """From a compressed model's bundle, or else the reason why it has no bound.

    It holds for all files at once, so neither the settings nor a repeat cost anything.
    """
    if reason := why_no_bound(read_info(dataset_folder)):
        return reason
    pool = Pool.load(dataset_folder)
    return bound_from(measure_file(files, pool, None, poll), pool)


def bound_from(evidence: Evidence, pool: Pool) -> DatasetBound:
    info = pool.info
    terms = Terms("bit_count", "data_free", _CONFIDENCE, info.split_by, suspicions=info.suspicions)
    return DatasetBound(**dict(prove(evidence, terms)), dataset=described(pool))


def described(pool: Pool) -> CertifiedData:
    info = pool.info
    return CertifiedData(id=info.id, name=info.name, options=info.options, rows_sha256=pool.sha256)


def measure_file(
    files: Mapping[str, bytes], pool: Pool, clip: float | None, poll: Poll = lambda: None
) -> Evidence:
    """On all the non-test rows: whatever the model took from them is in its file."""
    sample = draw_sample(pool.units, Sizes(pool.unit_count))
    evidence = measure(Predictor(files.__getitem__, "The model"), pool, sample, clip, poll)
    return evidence.model_copy(update={"file_bits": 8 * len(files[bundle.COMPRESSED_FILE])})
