"""`justright inspect`: how a file is read, with no server."""

from pathlib import Path
from typing import Annotated

import typer

from justright.cli.data_options import reading_fields
from justright.cli.option_groups import with_options
from justright.cli.spec_options import checked
from justright.cli.terminal import say, say_json
from justright.printable import printable
from justright.spec.reading import ReadOptions


@with_options(reading_fields)
def inspect(
    reading: dict[str, object],
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The data.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how a file is read. Needs no server."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from justright.data.decisions import reading_decisions
    from justright.data.reading import inspect_file

    options = checked(ReadOptions, reading, see="justright inspect --help")
    inspection = inspect_file(file, file.name, options)
    if as_json:
        say_json(inspection)
        return
    say(f"{file.name}: {inspection.rows:,} rows, {len(inspection.columns):,} columns")
    if inspection.reading:
        decided = reading_decisions(inspection.reading)
        say(". ".join(f"{label}: {value}" for label, value in decided.items()))
    table = Table(
        Column("Column", overflow="fold"), "Kind", Column("Missing", justify="right"), box=None
    )
    for column in inspection.columns:
        table.add_row(Text(printable(column.name)), column.kind, f"{column.missing:,}")
    Console().print(table)
    for warning in inspection.warnings:
        say(f"Warning: {warning}")
