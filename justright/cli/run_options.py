"""The options that several commands share: a file, and how to train on it."""

import inspect
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from justright.cli.data_options import Source, source
from justright.cli.dataset import summary
from justright.cli.following import AsJson, OnDevice, run_job
from justright.cli.option_groups import with_options
from justright.cli.spec_options import describe_choices, describe_field, train_spec
from justright.cli.terminal import note, say
from justright.spec.jobs import JobSpec, TrainJob

if TYPE_CHECKING:
    from justright.views import Job

EPILOG = "\n\n".join(
    "\n  ".join([f"\b\n{title}, with their defaults:", *describe_choices(field)])
    for title, field in (("Regularizers", "regularizers"), ("Networks", "network"))
)


@dataclass(frozen=True)
class Request:
    data: Source
    spec: TrainJob  # with no dataset yet
    as_json: bool

    def run(
        self, spec: JobSpec, describe: Callable[["Job"], Iterable[str]] = lambda _: ()
    ) -> "Job":
        """Upload the file, submit the job and follow it."""
        from justright.client import Client

        tell = note if self.as_json else say

        with Client.from_environment() as client:
            dataset = self.data.dataset(client)
            for line in summary(dataset):
                tell(line)
            spec = spec.model_copy(update={"dataset_id": dataset.id})
            return run_job(client, spec, self.as_json, describe)


def with_run_options(
    command: Callable[..., None], only: Collection[str] | None = None
) -> Callable[..., None]:
    """The command gets a Request. `only` limits the options, but for the data and device."""
    offered = None if only is None else {*only, "device", *inspect.signature(source).parameters}
    return with_options(_request, offered)(command)


@with_options(source)
def _request(
    data: Source,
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
    device: OnDevice = "auto",
    as_json: AsJson = False,
) -> Request:
    fields = {
        "seed": seed,
        "device": device,
        "network.type": network,
        "network.hidden": None if hidden is None else hidden.strip("[]").split(","),
        "training.max_epochs": max_epochs,
        "training.batch_size": batch_size,
        "training.learning_rate": learning_rate,
        "training.optimizer": optimizer,
        "early_stopping.patience": patience,
        "early_stopping.monitor": monitor,
    }
    return Request(data, train_spec(fields, regularizers or [], assignments or []), as_json)
