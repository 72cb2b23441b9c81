"""`justright compress`: make a model's file small."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import ByteSize, TypeAdapter, ValidationError

from justright.cli.following import AsJson, OnDevice, run_job
from justright.cli.models import ModelId
from justright.cli.spec_options import checked
from justright.cli.terminal import aligned, note
from justright.compression import CompressResult, ratio_text
from justright.errors import InvalidInput
from justright.spec.compress import CompressJob

if TYPE_CHECKING:
    from justright.views import Job

_FIELDS = CompressJob.model_fields


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is no share. Write 0.005 or 0.5%.") from None


def _size(text: str) -> int:
    try:
        return int(TypeAdapter(ByteSize).validate_python(text, strict=False))
    except ValidationError:
        raise typer.BadParameter(f"{text!r} is no size. Write 7000, 7KB or 1.5MB.") from None


def compress(
    model_id: ModelId,
    allowed_loss: Annotated[
        float | None,
        typer.Option(parser=_share, metavar="SHARE", help=_FIELDS["allowed_loss"].description),
    ] = None,
    max_bytes: Annotated[
        int | None,
        typer.Option(
            parser=_size, metavar="SIZE", help=f"{_FIELDS['max_bytes'].description} 7000 or 7KB."
        ),
    ] = None,
    effort: Annotated[float, typer.Option(help=_FIELDS["effort"].description)] = 1.0,
    seed: Annotated[int, typer.Option(help=_FIELDS["seed"].description)] = 0,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Also save the compressed file here."),
    ] = None,
    device: OnDevice = "auto",
    as_json: AsJson = False,
) -> None:
    """Prune, retrain and code a model into one small file, which becomes a new model.

    The server is JUSTRIGHT_URL, and the credential is JUSTRIGHT_TOKEN.
    """
    from justright.client import Client

    goal = {"allowed_loss": allowed_loss, "max_bytes": max_bytes}
    fields = {"model_id": model_id, **goal, "effort": effort, "seed": seed, "device": device}
    spec = checked(CompressJob, fields, see="justright compress --help")
    if output and not output.parent.is_dir():
        raise InvalidInput(f"There is no folder {output.parent} to save {output.name} in.")
    with Client.from_environment() as client:
        describe = partial(_describe, has_classes=bool(client.model(model_id).classes))
        job = run_job(client, spec, as_json, describe)
        if output and job.model_id:
            client.download(job.model_id, output, "compressed")
            note(f"Saved {output} ({output.stat().st_size:,} bytes).")


def _describe(job: "Job", has_classes: bool) -> Iterator[str]:
    from justright.cli.progress import show_figure

    result = job.result
    assert isinstance(result, CompressResult)
    table = [["", "bytes", "smaller", "weights", "val error" if has_classes else "val RMSE"]]
    for file in result.stages:
        score = f"{file.val_error:.2%}" if has_classes else show_figure(file.val_loss)
        ratio = ratio_text(result.ratio_of(file))
        table.append([file.label, f"{file.bytes:,}", ratio, f"{file.weights:,}", score])
    yield from aligned(table)
    yield from result.notes
    if sentence := result.bound_text:
        yield sentence
