"""`justright inspect`: how a file is read, with no server."""

from pathlib import Path
from typing import Annotated

import typer

from justright.cli.terminal import printable, say, say_json


def inspect(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The data.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how a file is read. Needs no server."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from justright.data.reading import inspect_file

    inspection = inspect_file(file, file.name)
    if as_json:
        say_json(inspection)
        return
    say(f"{file.name}: {inspection.rows:,} rows, {len(inspection.columns):,} columns")
    table = Table(
        Column("Column", overflow="fold"), "Kind", Column("Missing", justify="right"), box=None
    )
    for column in inspection.columns:
        table.add_row(Text(printable(column.name)), column.kind, f"{column.missing:,}")
    Console().print(table)
    for warning in inspection.warnings:
        say(f"Warning: {warning}")
