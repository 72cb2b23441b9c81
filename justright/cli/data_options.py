"""The options that say how a file is read, and how it becomes a dataset."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from justright.cli.option_groups import with_options
from justright.cli.spec_options import checked
from justright.errors import InvalidInput
from justright.spec.datasets import DatasetOptions, Task
from justright.spec.reading import DateOrder, DecimalMark

if TYPE_CHECKING:
    from justright.client import Client
    from justright.views import Dataset

_DATASET_ID = re.compile(r"[0-9a-f]{24}")


@dataclass(frozen=True)
class Source:
    """A file to upload, or a stored dataset's id with the options to change."""

    file: Path
    options: DatasetOptions

    def dataset(self, client: "Client") -> "Dataset":
        if self.file.exists():
            return client.upload(self.file, self.options)
        if self.options.model_fields_set:
            return client.revise(self.file.name, self.options)
        return client.dataset(self.file.name)


def _option(field: str, *names: str, metavar: str | None = None) -> Any:
    about = DatasetOptions.model_fields[field].description
    return typer.Option(*names, metavar=metavar, help=about)


def _file_or_id(path: Path) -> Path:
    if not (path.exists() or _DATASET_ID.fullmatch(str(path))):
        raise typer.BadParameter(f"File {str(path)!r} does not exist.")
    return path


def reading_fields(
    sheet: Annotated[str | None, _option("sheet")] = None,
    encoding: Annotated[str | None, _option("encoding")] = None,
    delimiter: Annotated[str | None, _option("delimiter")] = None,
    header_row: Annotated[int | None, _option("header_row")] = None,
    decimal: Annotated[DecimalMark | None, _option("decimal")] = None,
    date_order: Annotated[DateOrder | None, _option("date_order")] = None,
    missing: Annotated[list[str] | None, _option("missing", metavar="WORD")] = None,
    kinds: Annotated[
        list[str] | None,
        typer.Option(
            "--kind", metavar="COLUMN=KIND", help="number, category, date or ignored. Repeatable."
        ),
    ] = None,
) -> dict[str, object]:
    pairs = [text.rpartition("=") for text in kinds or []]
    if not all(name for name, _, _ in pairs):
        raise InvalidInput("--kind takes a column and its kind, as in --kind zip=category.")
    fields = {
        "sheet": sheet,
        "encoding": encoding,
        "delimiter": delimiter,
        "header_row": header_row,
        "decimal": decimal,
        "date_order": date_order,
        "missing": missing or None,
        "kinds": {name: kind for name, _, kind in pairs} or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


@with_options(reading_fields)
def source(
    reading: dict[str, object],
    file: Annotated[
        Path,
        typer.Argument(dir_okay=False, callback=_file_or_id, help="The data, or a dataset's id."),
    ],
    target: Annotated[list[str] | None, _option("target", metavar="COLUMN")] = None,
    task: Annotated[Task | None, _option("task")] = None,
    split_column: Annotated[str | None, _option("split_column", metavar="COLUMN")] = None,
    group_column: Annotated[str | None, _option("group_column", metavar="COLUMN")] = None,
    time_column: Annotated[str | None, _option("time_column", metavar="COLUMN")] = None,
    split_seed: Annotated[int | None, _option("seed")] = None,
    keep_columns: Annotated[
        list[str] | None, _option("keep_columns", "--keep-column", metavar="COLUMN")
    ] = None,
    keep_wild: Annotated[
        bool | None, _option("keep_wild_targets", "--keep-wild-targets/--drop-wild-targets")
    ] = None,
    image_size: Annotated[int | None, _option("image_size")] = None,
) -> Source:
    fields = reading | {
        "target": target or None,
        "task": task,
        "split_column": split_column,
        "group_column": group_column,
        "time_column": time_column,
        "seed": split_seed,
        "keep_columns": keep_columns or None,
        "keep_wild_targets": keep_wild,
        "image_size": image_size,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    return Source(file, checked(DatasetOptions, given, see="justright dataset --help"))
