"""`justright verify`: work a certificate out again, from the model and the data."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from justright.certificates import Certificate, Verification, parse_certificate
from justright.cli.models import AsJson
from justright.cli.terminal import say, say_json
from justright.errors import InvalidInput


def verify(
    model: Annotated[
        Path,
        typer.Argument(
            metavar="MODEL", help="A model's id, its bundle, or its certificate as a .json file."
        ),
    ],
    data: Annotated[
        Path | None,
        typer.Argument(
            exists=True,
            dir_okay=False,
            help="The file that was uploaded. With it, the check runs here and not on the server.",
        ),
    ] = None,
    certificate_file: Annotated[
        Path | None,
        typer.Option(
            "--certificate",
            exists=True,
            dir_okay=False,
            help="Check this one, not the model's own.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a certificate, or a compressed model's bound.

    The exit code is 1 if it, the model or the data was altered. A bundle and the data need no
    server.
    """
    is_certificate = model.suffix == ".json"
    path = model if is_certificate else certificate_file
    certificate = parse_certificate(path.read_bytes(), path.name) if path else None
    if certificate and is_certificate:
        found = _by_id(certificate.model_id, data, certificate)
    elif model.exists() or model.suffix:
        found = _from_files(model, data, certificate)
    else:
        found = _by_id(str(model), data, certificate)

    if as_json:
        say_json(found)
    else:
        for check in found.checks:
            say(f"{'ok' if check.passed else 'FAILED':6} {check.name}: {check.detail}")
        for claim in found.not_checked if found.verified else ():
            say(f"Not checked: {claim}")
        say(found.summary)
    raise typer.Exit(0 if found.verified else 1)


def _by_id(model_id: str, data: Path | None, certificate: Certificate | None) -> Verification:
    from justright.client import Client

    with Client.from_environment() as client, TemporaryDirectory() as scratch:
        if not data:
            return client.verify(model_id, certificate)
        client.download(model_id, bundle := Path(scratch, "the model"))
        return _from_files(bundle, data, certificate)


def _from_files(bundle: Path, data: Path | None, certificate: Certificate | None) -> Verification:
    from justright.certify.verify import bound_in, read_bundle, verify_from_upload

    files = read_bundle(bundle)
    stated = certificate or bound_in(files, bundle.name)
    if not data:
        raise InvalidInput(
            f"A bundle holds no data. Name the file that was uploaded as {stated.dataset.name} "
            "too, or give the model's id, and the server checks its own copies."
        )
    return verify_from_upload(stated, files, data)
