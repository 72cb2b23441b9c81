"""Check a bound against a model and its data, by working it out again."""

import zipfile
from collections.abc import Iterator
from math import isclose
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import BaseModel

from justright.certificates import (
    Certificate,
    Check,
    DatasetBound,
    Evidence,
    Verification,
    parse_certificate,
)
from justright.certify import gaussian
from justright.certify.bit_count import bound_from, measure_file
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
from justright.errors import Conflict, InvalidInput
from justright.models import ModelInfo
from justright.serving import bundle
from justright.serving.predictor import Predictor
from justright.spec.networks import Pretrained

# Another processor rounds differently, which can tip a row that lies on a boundary.
_ERROR_TOLERANCE = 1e-4
_ROUNDING = 1e-9

# Each check's name and its fault. Each relies on those before it.
Findings = Iterator[tuple[str, str | None]]
_SHOWN = {
    "Model": "Its files have their hashes.",
    "Data": "The rows and their split are those that the bound names.",
    "Conditions": "The preprocessing is that of the rows outside the bound.",
    "File": "The model is the one that its compressed file decodes to.",
    "Evidence": "Scored again on the bound's rows, the model gives the same evidence.",
    "Arithmetic": "The bound follows from the evidence.",
    "Record": "The certificate is the one that was issued with the model.",
}


def read_bundle(path: Path) -> dict[str, bytes]:
    """From its zip, or the folder that it was unpacked into."""
    if path.is_dir():
        return {each.name: each.read_bytes() for each in path.iterdir() if each.is_file()}
    with refusing_damage(path.name), zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def bound_in(files: Files, name: str) -> DatasetBound:
    """The certificate, or else the bound from a compressed file's length."""
    if bundle.CERTIFICATE_FILE in files:
        return parse_certificate(files[bundle.CERTIFICATE_FILE], f"The certificate of {name}")
    predictor = _opened(files)
    if predictor and (file := predictor.info.compressed):
        if file.bound:
            return file.bound
        raise Conflict(f"{name} has no bound to verify. {file.why_no_bound}")
    raise Conflict(f"{name} has no certificate. 'justright certify' makes a model with one.")


def verify_from_upload(stated: DatasetBound, files: Files, upload: Path) -> Verification:
    """The file is read and split as it was for the bound."""
    with TemporaryDirectory() as scratch:
        build_dataset(upload, stated.dataset.name, stated.dataset.options, Path(scratch))
        return verify(stated, files, Path(scratch))


def verify(
    stated: DatasetBound, files: Files, dataset_folder: Path, issued: ModelInfo | None = None
) -> Verification:
    """`issued` is the server's own record. Without it, the bundle's model.json stands in."""
    pool = Pool.load(dataset_folder)
    findings = (
        _of_certificate(stated, files, pool, issued)
        if isinstance(stated, Certificate)
        else _of_compressed(stated, files, pool)
    )
    checks, summary = [], f"Verified. {stated.statement}"
    for name, fault in findings:
        checks.append(Check(name=name, passed=not fault, detail=fault or _SHOWN[name]))
        if fault:
            summary = f"Not verified. {fault}"
            break
    return Verification(
        verified=checks[-1].passed,
        summary=summary,
        checks=checks,
        not_checked=list(_beyond_checking(stated, has_record=issued is not None)),
    )


def _of_certificate(
    stated: Certificate, files: Files, pool: Pool, issued: ModelInfo | None
) -> Findings:
    # An unpacked bundle's folder may hold anything else.
    files = {k: files[k] for k in (*stated.files_sha256, bundle.INFO_FILE) if k in files}
    yield "Model", _altered_file(stated, files) or _other_model(files)
    yield "Data", _other_data(stated, pool)
    predictor = Predictor(files.__getitem__, "The model")
    model_id = predictor.info.id
    claim = Claim(stated.settings, stated.job_number, model_id, stated.method, stated.prior_sigmas)
    if claim.method not in shares_of_delta(claim.spec):
        yield "Conditions", f"The settings do not run the method {claim.method}."
    elif claim.method == "bit_count":
        yield "File", _not_decoded(files)
    else:
        yield "Conditions", _leak(claim, files, predictor, pool)
    yield "Evidence", _other_evidence(stated.evidence, gather_evidence(claim, files, pool))
    yield "Arithmetic", _difference(stated, write_certificate(claim, stated.evidence, files, pool))
    record, where = (issued, "the server") if issued else (predictor.info, bundle.INFO_FILE)
    fault = f"The certificate is not the one that {where} has on record."
    yield "Record", None if record.certificate == stated else fault


def _of_compressed(stated: DatasetBound, files: Files, pool: Pool) -> Findings:
    """Its bound holds for every file, so it matters not who made it, or how."""
    yield "Model", _other_model(files)
    yield "Data", _other_data(stated, pool)
    yield "File", _not_decoded(files)
    yield "Evidence", _other_evidence(stated.evidence, measure_file(files, pool, None))
    yield "Arithmetic", _difference(stated, bound_from(stated.evidence, pool))


def _altered_file(stated: Certificate, files: Files) -> str | None:
    hashes, named = hashes_of(files), stated.files_sha256
    for name in sorted({*named, bundle.ONNX_FILE, bundle.PREPROCESSING_FILE}):
        if name not in hashes or hashes[name] != named.get(name):
            return f"The bundle's {name} is missing, or is not the file that the certificate names."
    return None


def _opened(files: Files) -> Predictor | None:
    try:
        return Predictor(files.__getitem__, "The model")
    except (KeyError, ValueError):
        return None


def _other_model(files: Files) -> str | None:
    if not (predictor := _opened(files)):
        return f"The bundle's {bundle.INFO_FILE} is missing or damaged."
    classes = getattr(predictor.preprocessing.target, "classes", [])
    found = (hashes_of(files).get(bundle.ONNX_FILE), classes)
    if (predictor.info.onnx_sha256, predictor.info.classes) != found:
        return f"The bundle's {bundle.INFO_FILE} is that of another model."
    return None


def _other_data(stated: DatasetBound, pool: Pool) -> str | None:
    if pool.sha256 != stated.dataset.rows_sha256:
        return "The non-test rows are not those that the bound names."
    if pool.info.id != stated.dataset.id:
        return f"The data makes dataset {pool.info.id}, and the bound names another."
    return None


def _not_decoded(files: Files) -> str | None:
    try:
        coded = decode(files.get(bundle.COMPRESSED_FILE, b""), "The bundle's compressed file")
    except InvalidInput as error:
        return str(error)
    preprocessing = Predictor(files.__getitem__, "The model").preprocessing
    held = gaussian.held_tensors(files[bundle.ONNX_FILE])
    is_same = all(np.array_equal(each, coded.tensors.get(name, ())) for name, each in held.items())
    if held and is_same and coded.preprocessing == preprocessing:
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
            return f"The stated {path} is {one!r}, but it works out as {other!r}."
    return None


def _leaves(value: Any, *path: object) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield ".".join(map(str, path)), value
        return
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(each, *path, key)


def _beyond_checking(stated: DatasetBound, has_record: bool) -> Iterator[str]:
    yield "That the rows are a random sample, and that new data comes from the same source."
    if not has_record:
        yield "That the ONNX file computes with its named weights alone. It is run, but not read."
    if not isinstance(stated, Certificate):
        return
    if stated.prior == "learnt":
        learnt = "model" if stated.method == "hold_out" else "prior"
        yield f"That the {learnt} was trained only on the rows outside the bound."
    if isinstance(stated.settings.network, Pretrained) and stated.method != "bit_count":
        yield "That the backbone's own training never saw these rows."
    if not has_record:
        yield (
            "That justright made it, with these settings, as certify job number "
            f"{stated.job_number} on the dataset. A certificate is not signed."
        )
