"""Check a certificate against a model and its data, by working it out again."""

import zipfile
from collections.abc import Iterator
from math import isclose
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import BaseModel

from justright.certificates import Certificate, Check, Evidence, Verification, parse_certificate
from justright.certify import gaussian
from justright.certify.certificate import (
    Claim,
    Files,
    gather_evidence,
    hashes_of,
    sample_for,
    write_certificate,
)
from justright.certify.recipes import shares_of_delta
from justright.compress.file import decode
from justright.data.archives import refusing_damage
from justright.data.building import build_dataset
from justright.data.pool import Pool
from justright.errors import Conflict
from justright.serving import bundle
from justright.serving.predictor import Predictor
from justright.spec.networks import Pretrained

# Another processor rounds differently, which can tip a row that lies on a boundary.
_ERROR_TOLERANCE = 1e-4
_ROUNDING = 1e-9


def read_bundle(path: Path) -> dict[str, bytes]:
    """From its zip, or the folder that it was unpacked into."""
    if path.is_dir():
        return {each.name: each.read_bytes() for each in path.iterdir() if each.is_file()}
    with refusing_damage(path.name), zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def certificate_in(files: Files, name: str) -> Certificate:
    if bundle.CERTIFICATE_FILE not in files:
        raise Conflict(f"{name} has no certificate. 'justright certify' makes a model with one.")
    return parse_certificate(files[bundle.CERTIFICATE_FILE], f"The certificate of {name}")


def verify_from_upload(certificate: Certificate, files: Files, upload: Path) -> Verification:
    """The file is read and split as it was for the certificate."""
    with TemporaryDirectory() as scratch:
        dataset = certificate.dataset
        build_dataset(upload, dataset.name, dataset.options, Path(scratch))
        return verify(certificate, files, Path(scratch))


def verify(
    certificate: Certificate, files: Files, dataset_folder: Path, issued: Certificate | None = None
) -> Verification:
    """`issued` is the server's own record. Without it, the bundle's model.json stands in."""
    # An unpacked bundle's folder may hold anything else.
    files = {k: files[k] for k in (*certificate.files_sha256, bundle.INFO_FILE) if k in files}
    checks, summary = [], f"Verified. {certificate.statement}"
    for name, shown, fault in _findings(certificate, files, Pool.load(dataset_folder), issued):
        checks.append(Check(name=name, passed=not fault, detail=fault or shown))
        if fault:
            summary = f"Not verified. {fault}"
            break
    return Verification(
        verified=checks[-1].passed,
        summary=summary,
        checks=checks,
        not_checked=list(_beyond_checking(certificate, has_record=issued is not None)),
    )


def _findings(
    stated: Certificate, files: Files, pool: Pool, issued: Certificate | None
) -> Iterator[tuple[str, str, str | None]]:
    """Each check's name, what it shows, and its fault. Each relies on those before it."""
    yield "Model", "Its files have the hashes in the certificate.", _altered_file(stated, files)
    yield (
        "Data",
        "The rows and their split are those in the certificate.",
        _other_data(stated, pool),
    )
    predictor = Predictor(files.__getitem__, "The model")
    model_id = predictor.info.id
    claim = Claim(stated.settings, stated.job_number, model_id, stated.method, stated.prior_sigmas)
    if claim.method not in shares_of_delta(claim.spec):
        yield "Conditions", "", f"The settings do not run the method {claim.method}."
    elif claim.method == "bit_count":
        shown = "The model is the one that its compressed file decodes to."
        yield "Conditions", shown, _not_decoded(files, predictor)
    else:
        shown = "The preprocessing is that of the rows outside the bound."
        yield "Conditions", shown, _leak(claim, files, predictor, pool)
    evidence = gather_evidence(claim, files, pool)
    shown = f"Scored again on {evidence.rows:,} rows, the model gives the same evidence."
    yield "Evidence", shown, _other_evidence(stated.evidence, evidence)
    again = write_certificate(claim, stated.evidence, files, pool)
    yield "Arithmetic", "The bound follows from the evidence.", _difference(stated, again)
    record, where = (issued, "the server") if issued else (predictor.info.certificate, "model.json")
    fault = f"The certificate is not the one that {where} has on record."
    yield "Record", f"It is the one that {where} has.", None if record == stated else fault


def _altered_file(stated: Certificate, files: Files) -> str | None:
    hashes, named = hashes_of(files), stated.files_sha256
    for name in sorted({*named, bundle.ONNX_FILE, bundle.PREPROCESSING_FILE}):
        if name not in hashes or hashes[name] != named.get(name):
            return f"The bundle's {name} is missing, or is not the file that the certificate names."
    try:
        predictor = Predictor(files.__getitem__, "The model")
    except (KeyError, ValueError):
        return f"The bundle's {bundle.INFO_FILE} is missing or damaged."
    classes = getattr(predictor.preprocessing.target, "classes", [])
    if (predictor.info.onnx_sha256, predictor.info.classes) != (hashes[bundle.ONNX_FILE], classes):
        return f"The bundle's {bundle.INFO_FILE} is that of another model."
    return None


def _other_data(stated: Certificate, pool: Pool) -> str | None:
    if pool.sha256 != stated.dataset.rows_sha256:
        return "The non-test rows are not those that the certificate names."
    if pool.info.id != stated.dataset.id:
        return f"The data makes dataset {pool.info.id}, and the certificate names another."
    return None


def _not_decoded(files: Files, predictor: Predictor) -> str | None:
    coded = decode(files.get(bundle.COMPRESSED_FILE, b""), "The bundle's compressed file")
    held = gaussian.held_tensors(files[bundle.ONNX_FILE])
    is_same = all(np.array_equal(each, coded.tensors.get(name, ())) for name, each in held.items())
    if is_same and coded.preprocessing == predictor.preprocessing:
        return None
    return "The model is not the one that its compressed file decodes to."


def _leak(claim: Claim, files: Files, predictor: Predictor, pool: Pool) -> str | None:
    spec, tensors = claim.spec, gaussian.held_tensors(files[bundle.ONNX_FILE])
    if _difference(predictor.preprocessing, pool.refit(sample_for(spec, pool).outside)):
        return "The model's preprocessing is not that of the rows outside the bound."
    noisy = gaussian.noisy_names(tensors)
    layers = len(set(map(gaussian.layer_of, noisy)))
    has_prior = spec.is_data_free or bundle.PRIOR_FILE in files
    fits = (layers and has_prior) if claim.method != "hold_out" else not layers
    if not fits:
        return f"The model does not fit the method {claim.method}."
    if len(claim.sigmas) not in (min(layers, 1), layers) or {*claim.sigmas} - {*gaussian.SIGMAS}:
        return "The prior's σ is not from the grid."
    if spec.is_data_free and not isinstance(spec.network, Pretrained):
        fixed = set(tensors) - {name + end for name in noisy for end in ("", bundle.DEVIATION)}
        if any((tensors[name] != 1).any() for name in fixed):
            return "The model has trained weights that KL(Q‖P) does not count."
    return None


def _other_evidence(stated: Evidence, found: Evidence) -> str | None:
    reach = _ERROR_TOLERANCE * (found.clip or 1)
    near = {
        name: getattr(stated, name)
        for name in ("unit_error", "row_error")
        if abs(getattr(stated, name) - getattr(found, name)) <= reach
    }
    return _difference(stated, found.model_copy(update=near))


def _difference(stated: BaseModel, found: BaseModel) -> str | None:
    """The first, beyond rounding."""
    said, seen = (dict(_leaves(each.model_dump(mode="json"))) for each in (stated, found))
    for path in said | seen:
        one, other = said.get(path), seen.get(path)
        if isinstance(one, float) and isinstance(other, float):
            other = one if isclose(one, other, rel_tol=_ROUNDING) else other
        if one != other:
            return f"The certificate's {path} is {one!r}, but it works out as {other!r}."
    return None


def _leaves(value: Any, *path: object) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield ".".join(map(str, path)), value
        return
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(each, *path, key)


def _beyond_checking(certificate: Certificate, has_record: bool) -> Iterator[str]:
    yield "That the rows are a random sample, and that new data comes from the same source."
    if certificate.prior == "learnt":
        learnt = "model" if certificate.method == "hold_out" else "prior"
        yield f"That the {learnt} was trained only on the rows outside the bound."
    if isinstance(certificate.settings.network, Pretrained) and certificate.method != "bit_count":
        yield "That the backbone's own training never saw these rows."
    if not has_record:
        yield (
            "That justright made it, with these settings, as certify job number "
            f"{certificate.job_number} on the dataset. A certificate is not signed, and the nodes "
            "of the ONNX file are run but not inspected."
        )
