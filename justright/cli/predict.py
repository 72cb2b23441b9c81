"""`justright predict`: send a file to a model, or to a downloaded one."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from justright.cli.data_options import reading_fields
from justright.cli.models import AsJson
from justright.cli.option_groups import with_options
from justright.cli.spec_options import checked
from justright.cli.terminal import note, say
from justright.models import SUFFIXES
from justright.predictions import PredictFileOptions

_OPTIONS = PredictFileOptions.model_fields


@with_options(reading_fields, only=_OPTIONS)
def predict(
    spelling: dict[str, object],
    model: Annotated[
        str,
        typer.Argument(help="A model's id, or a downloaded .zip or .jrz, which needs no server."),
    ],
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
    seed: Annotated[int | None, typer.Option(help=_OPTIONS["seed"].description)] = None,
    as_json: AsJson = False,
) -> None:
    """Predict each row or image of a file, as CSV. Warnings go to stderr."""
    fields = {"samples": samples, "seed": seed, "format": "json" if as_json else "csv"}
    options = checked(PredictFileOptions, fields | spelling, "justright predict --help")
    ask = _ask_download if Path(model).suffix in SUFFIXES.values() else _ask_server
    content, warnings = ask(model, file, options)
    for warning in warnings:
        note(f"Warning: {warning}")
    if output:
        output.write_bytes(content)
    elif sys.stdout.isatty():
        for line in content.decode().splitlines():
            say(line)
    else:
        sys.stdout.buffer.write(content)


def _ask_server(model_id: str, file: Path, options: PredictFileOptions) -> tuple[bytes, list[str]]:
    from justright.client import Client

    with Client.from_environment() as client:
        return client.predict_file(model_id, file, options)


def _ask_download(path: str, file: Path, options: PredictFileOptions) -> tuple[bytes, list[str]]:
    from justright.pipeline.coded import load_compressed
    from justright.serving.predictor import Predictor

    load = Predictor.load if path.endswith(SUFFIXES["bundle"]) else load_compressed
    answers = load(path).predict_file(file, options.samples, options.seed, spelling=options)
    return answers.to_json() if options.format == "json" else answers.to_csv(), answers.warnings
