"""`justright train`: upload a file, submit a job and follow it."""

from pathlib import Path
from typing import Annotated

import typer

from justright.cli.following import AsJson, run_job
from justright.cli.spec_options import checked, describe_choices, describe_field, train_spec
from justright.cli.terminal import note, say
from justright.spec.datasets import DatasetOptions, Task

_DATASET = DatasetOptions.model_fields

EPILOG = "\n\n".join(
    "\n  ".join([f"\b\n{title}, with their defaults:", *describe_choices(field)])
    for title, field in (("Regularizers", "regularizers"), ("Networks", "network"))
)


def train(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The data.")],
    target: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help=_DATASET["target"].description)
    ] = None,
    task: Annotated[Task | None, typer.Option(help=_DATASET["task"].description)] = None,
    split_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help=_DATASET["split_column"].description)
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
) -> None:
    """Upload a file, train on it, and follow the job.

    The server is JUSTRIGHT_URL, and the credential is JUSTRIGHT_TOKEN.
    """
    from justright.client import Client

    options = checked(
        DatasetOptions,
        {"target": target, "task": task, "split_column": split_column, "image_size": image_size},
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
    spec = train_spec(fields, regularizers or [], assignments or [])
    tell = note if as_json else say

    with Client.from_environment() as client:
        dataset = client.upload(file, options)
        splits = dataset.splits
        tell(
            f"{dataset.name}: {dataset.task}, {dataset.rows:,} rows "
            f"({splits.train:,} train, {splits.validation:,} validation, {splits.test:,} test)"
        )
        for warning in dataset.warnings:
            tell(f"Warning: {warning}")
        run_job(client, spec.model_copy(update={"dataset_id": dataset.id}), as_json)
