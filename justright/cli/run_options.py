"""The options that `train`, `study` and `auto` share: a file, and how to train on it."""

import inspect
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from justright.cli.following import AsJson, run_job
from justright.cli.spec_options import checked, describe_choices, describe_field, train_spec
from justright.cli.terminal import note, say
from justright.spec.datasets import DatasetOptions, Task
from justright.spec.jobs import AutoJob, TrainJob
from justright.spec.study import StudyJob

if TYPE_CHECKING:
    from justright.views import Job

_DATASET = DatasetOptions.model_fields

EPILOG = "\n\n".join(
    "\n  ".join([f"\b\n{title}, with their defaults:", *describe_choices(field)])
    for title, field in (("Regularizers", "regularizers"), ("Networks", "network"))
)


@dataclass(frozen=True)
class Request:
    file: Path
    options: DatasetOptions
    spec: TrainJob  # with no dataset yet
    as_json: bool

    def run(self, spec: TrainJob | StudyJob | AutoJob) -> "Job":
        """Upload the file, submit the job and follow it."""
        from justright.client import Client

        tell = note if self.as_json else say

        with Client.from_environment() as client:
            dataset = client.upload(self.file, self.options)
            splits = dataset.splits
            tell(
                f"{dataset.name}: {dataset.task}, {dataset.rows:,} rows "
                f"({splits.train:,} train, {splits.validation:,} validation, {splits.test:,} test)"
            )
            for warning in dataset.warnings:
                tell(f"Warning: {warning}")
            return run_job(client, spec.model_copy(update={"dataset_id": dataset.id}), self.as_json)


def with_run_options(
    command: Callable[..., None], only: Container[str] | None = None
) -> Callable[..., None]:
    """Show Typer the shared options in place of the command's first parameter, a Request."""
    offered = inspect.signature(_request).parameters
    shared = {name: each for name, each in offered.items() if only is None or name in only}
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def wrapper(**options: Any) -> None:
        command(_request(**{name: options.pop(name) for name in shared}), **options)

    parameters = [*shared.values(), *own]
    vars(wrapper)["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def _request(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The data.")],
    target: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help=_DATASET["target"].description)
    ] = None,
    task: Annotated[Task | None, typer.Option(help=_DATASET["task"].description)] = None,
    split_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help=_DATASET["split_column"].description)
    ] = None,
    keep_columns: Annotated[
        list[str] | None,
        typer.Option("--keep-column", metavar="COLUMN", help=_DATASET["keep_columns"].description),
    ] = None,
    image_size: Annotated[int | None, typer.Option(help=_DATASET["image_size"].description)] = None,
    regularizers: Annotated[
        list[str] | None,
        typer.Option(
            "--regularizer",
            "-r",
            metavar="NAME[:FIELD=VALUE,...]",
            help="One of the regularizers below. Repeat it for more.",
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help=describe_field("seed"))] = None,
    network: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help=f"One of the networks below. {describe_field('network.type')}"
        ),
    ] = None,
    hidden: Annotated[
        str | None, typer.Option(metavar="N,N,...", help=describe_field("network.hidden"))
    ] = None,
    max_epochs: Annotated[
        int | None, typer.Option(help=describe_field("training.max_epochs"))
    ] = None,
    batch_size: Annotated[
        int | None, typer.Option(help=describe_field("training.batch_size"))
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(help=describe_field("training.learning_rate"))
    ] = None,
    optimizer: Annotated[
        str | None, typer.Option(help=describe_field("training.optimizer"))
    ] = None,
    patience: Annotated[
        int | None, typer.Option(help=describe_field("early_stopping.patience"))
    ] = None,
    monitor: Annotated[
        str | None, typer.Option(help=describe_field("early_stopping.monitor"))
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="PATH=VALUE",
            help="Any field of the spec, such as training.momentum=0.5. Repeat it for more.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> Request:
    options = checked(
        DatasetOptions,
        {
            "target": target,
            "task": task,
            "split_column": split_column,
            "keep_columns": keep_columns or [],
            "image_size": image_size,
        },
    )
    fields = {
        "seed": seed,
        "network.type": network,
        "network.hidden": None if hidden is None else hidden.strip("[]").split(","),
        "training.max_epochs": max_epochs,
        "training.batch_size": batch_size,
        "training.learning_rate": learning_rate,
        "training.optimizer": optimizer,
        "early_stopping.patience": patience,
        "early_stopping.monitor": monitor,
    }
    return Request(
        file, options, train_spec(fields, regularizers or [], assignments or []), as_json
    )
