"""`justright predict`: send a file to a model."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from justright.cli.models import AsJson, ModelId
from justright.cli.spec_options import checked
from justright.cli.terminal import note, say
from justright.predictions import PredictOptions

_OPTIONS = PredictOptions.model_fields


def predict(
    model_id: ModelId,
    file: Annotated[
        Path,
        typer.Argument(
            exists=True, dir_okay=False, help="A table, an image, or a zip or npz of images."
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write to this file.")
    ] = None,
    samples: Annotated[int, typer.Option(help=_OPTIONS["samples"].description)] = 0,
    seed: Annotated[int, typer.Option(help=_OPTIONS["seed"].description)] = 0,
    as_json: AsJson = False,
) -> None:
    """Predict each row or image of a file, as CSV. Warnings go to stderr."""
    from justright.client import Client

    fields = {"samples": samples, "seed": seed, "format": "json" if as_json else "csv"}
    options = checked(PredictOptions, fields, "justright predict --help")
    with Client.from_environment() as client:
        content, warnings = client.predict_file(model_id, file, options)
    for warning in warnings:
        note(f"Warning: {warning}")
    if output:
        output.write_bytes(content)
    elif sys.stdout.isatty():
        for line in content.decode().splitlines():
            say(line)
    else:
        sys.stdout.buffer.write(content)
