"""`justright decompress`: turn a compressed file into ONNX."""

from pathlib import Path
from typing import Annotated

import typer

from justright.cli.terminal import say
from justright.errors import InvalidInput


def decompress(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A compressed file.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", file_okay=False, help="A folder. Left out, one named as the file."
        ),
    ] = None,
) -> None:
    """Unpack a compressed file into ONNX, weights and preprocessing. It needs no server."""
    from justright.pipeline import coded

    folder, files = output or Path(file.stem), coded.decompress(file)
    if taken := [name for name in files if (folder / name).exists()]:
        raise InvalidInput(f"{folder / taken[0]} exists. Name another folder with --output.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
        say(f"Saved {folder / name} ({len(content):,} bytes).")
