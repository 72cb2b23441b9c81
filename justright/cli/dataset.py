"""`justright dataset`: make or change a dataset, and show it, without training."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from justright.cli.data_options import Source, source
from justright.cli.option_groups import with_options
from justright.cli.terminal import say, say_json
from justright.data.decisions import decisions, sampled
from justright.data.profile import Distribution, Profile
from justright.data.wording import tallied
from justright.printable import printable

if TYPE_CHECKING:
    from justright.views import Dataset

_HEIGHTS = " ▁▂▃▄▅▆▇█"


@with_options(source)
def dataset(
    data: Source,
    search: Annotated[str, typer.Option(help="Show only the columns whose name holds this.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print the dataset as JSON.")] = False,
) -> None:
    """Upload a file and show how it was read, or show a stored dataset by its id.

    With an id, any option makes a new dataset of the same file, with no second upload.
    """
    from justright.client import Client

    with Client.from_environment() as client:
        made = data.dataset(client)
        if as_json:
            say_json(made)
            return
        profile = client.profile(made.id, search)
    say(f"Dataset {made.id}: {client.url}/datasets/{made.id}")
    for line in summary(made):
        say(line)
    for label, value in decisions(made).items():
        say(f"{label}: {value}")
    if made.classes:
        say(f"Classes in train: {tallied(dict(zip(made.classes, made.class_counts, strict=True)))}")
    if profile.columns:
        _show_columns(made, profile)


def summary(made: "Dataset") -> Iterator[str]:
    splits = made.splits
    yield (
        f"{made.name}: {made.task}, {made.rows:,} rows "
        f"({splits.train:,} train, {splits.validation:,} validation, {splits.test:,} test)"
    )
    yield from (f"Warning: {warning}" for warning in made.warnings)


def _show_columns(made: "Dataset", profile: Profile) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    first, values = f"Row {profile.preview_rows[0]}", f"In {sampled(made, profile.sampled_rows)}"
    name, missing = Column("Column", overflow="fold"), Column("Missing", justify="right")
    table = Table(name, Column("Kind", no_wrap=True), missing, first, values, box=None)
    for column in profile.columns:
        kind = "target" if column.name in made.targets else column.kind
        cells = (column.name, kind, f"{column.missing:,}", column.preview[0] or "")
        table.add_row(*(Text(printable(cell)) for cell in (*cells, _sketch(column.distribution))))
    Console().print(table)
    if more := profile.matching_columns - len(profile.columns):
        say(f"And {more:,} more columns: find them with --search.")


def _sketch(values: Distribution) -> str:
    counts = {bar.label: bar.rows for bar in values.bars}
    if values.lowest is None:
        others = values.distinct - len(counts)
        return tallied(counts) + (f" and {others:,} more" if others else "")
    tallest = max(bar.rows for bar in values.bars)
    bars = "".join(_HEIGHTS[-(-8 * bar.rows // tallest)] for bar in values.bars)
    return f"{values.lowest} {bars} {values.highest}"
