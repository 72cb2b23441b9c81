"""Work a certificate out from a bundle and the data. The job and `verify` both go through here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

import safetensors.numpy

from justright.certificates import Certificate, Evidence
from justright.certify import gaussian
from justright.certify.bit_count import described, measure_file
from justright.certify.evidence import Poll, measure
from justright.certify.proof import Terms, prove
from justright.certify.recipes import shares_of_delta
from justright.certify.sample import Sample, draw_sample
from justright.certify.settings_code import settings_bits
from justright.certify.sizes import sizes_for
from justright.data.pool import Pool
from justright.serving import bundle
from justright.serving.predictor import Predictor
from justright.spec.certify import CertifyJob, Method

Files = Mapping[str, bytes]

# They hold the certificate, so it cannot hold their hashes.
_UNHASHED = {bundle.INFO_FILE, bundle.CARD_FILE, bundle.CERTIFICATE_FILE}


@dataclass(frozen=True)
class Claim:
    """What a certificate takes from its job."""

    spec: CertifyJob
    job_number: int
    model_id: str
    method: Method
    sigmas: Sequence[float] = ()


def sample_for(spec: CertifyJob, pool: Pool) -> Sample:
    return draw_sample(pool.units, sizes_for(spec, pool.unit_count))


def gather_evidence(claim: Claim, files: Files, pool: Pool, poll: Poll = lambda: None) -> Evidence:
    spec = claim.spec
    if claim.method == "bit_count":
        return measure_file(files, pool, spec.clip, poll)
    predictor = Predictor(files.__getitem__, "The model")
    evidence = measure(predictor, pool, sample_for(spec, pool), spec.clip, poll)
    if claim.method == "hold_out":
        return evidence
    tensors = gaussian.held_tensors(files[bundle.ONNX_FILE])
    if spec.is_data_free:
        shapes = {name: tensors[name].shape for name in gaussian.noisy_names(tensors)}
        means = gaussian.random_means(shapes, spec.seed)
    else:
        means = safetensors.numpy.load(files[bundle.PRIOR_FILE])
    return evidence.model_copy(update={"kl": gaussian.divergence(tensors, means, claim.sigmas)})


def terms_of(claim: Claim, pool: Pool) -> Terms:
    spec = paid_for = claim.spec
    if claim.method == "bit_count":
        # Whatever else the settings did is in the file.
        paid_for = CertifyJob(**spec.model_dump(include={"dataset_id", "method", "prior", "clip"}))
    return Terms(
        method=claim.method,
        prior="data_free" if spec.is_data_free else "learnt",
        confidence=spec.confidence,
        split_by=pool.info.split_by,
        suspicions=pool.info.suspicions,
        job_number=claim.job_number,
        share=shares_of_delta(spec)[claim.method],
        settings_bits=settings_bits(paid_for),
        sigma_bits=gaussian.BITS_PER_SIGMA * len(claim.sigmas),
    )


def write_certificate(claim: Claim, evidence: Evidence, files: Files, pool: Pool) -> Certificate:
    hashes = hashes_of(files)
    return Certificate(
        **dict(prove(evidence, terms_of(claim, pool))),
        model_id=claim.model_id,
        model_sha256=hashes[bundle.ONNX_FILE],
        files_sha256=hashes,
        dataset=described(pool),
        settings=claim.spec,
        job_number=claim.job_number,
        prior_sigmas=list(claim.sigmas),
    )


def hashes_of(files: Files) -> dict[str, str]:
    return {name: sha256(files[name]).hexdigest() for name in sorted(set(files) - _UNHASHED)}
