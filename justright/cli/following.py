"""Submit a job and see it through: its progress, Ctrl-C, and how it ended."""

import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from justright.cli.terminal import note, say, say_json
from justright.errors import JobFailed
from justright.spec.base import Device
from justright.spec.jobs import JobSpec, TrainJob

if TYPE_CHECKING:
    from justright.client import Client
    from justright.views import Job

EXIT_CANCELLED = 3

AsJson = Annotated[
    bool, typer.Option("--json", help="Print the finished job; progress goes to stderr.")
]
OnDevice = Annotated[Device, typer.Option(help=TrainJob.model_fields["device"].description)]


def run_job(
    client: "Client",
    spec: JobSpec,
    as_json: bool,
    describe: Callable[["Job"], Iterable[str]] = lambda _: (),
) -> "Job":
    return follow_job(client, client.submit(spec), as_json, describe)


def follow_job(
    client: "Client",
    job: "Job",
    as_json: bool,
    describe: Callable[["Job"], Iterable[str]] = lambda _: (),
    cancels: bool = True,
) -> "Job":
    """Return only if the job succeeds, having printed what `describe` says and its summary."""
    from justright.cli.effects import describe_effects
    from justright.cli.findings import describe_diagnosis, describe_study
    from justright.cli.progress import show_progress

    tell = note if as_json else say
    try:
        tell(f"Job: {client.page(job.id)}")
        job = show_progress(job, client.follow(job.id), sys.stderr if as_json else sys.stdout)
    except KeyboardInterrupt:
        if cancels:
            _offer_to_cancel(client, job.id)
        raise

    if as_json:
        say_json(job)
    if job.state == "failed":
        raise JobFailed(f"The job failed. {job.error}")
    if job.state == "cancelled":
        note(f"The job was cancelled. To go on with it: justright resume {job.id}")
        if job.model_id:
            tell(f"Model: {job.model_id}")
        raise typer.Exit(EXIT_CANCELLED)
    if job.result:
        for line in (
            *describe_effects(job),
            *describe_diagnosis(job),
            *describe_study(job),
            *describe(job),
            job.result.summary,
        ):
            tell(line)
    if job.model_id:
        tell(f"Model: {job.model_id}")
    return job


def _offer_to_cancel(client: "Client", job_id: str) -> None:
    try:
        cancel = not sys.stdin.isatty() or typer.confirm("Cancel the job?", default=True, err=True)
    except typer.Abort:  # A second Ctrl-C means the same as the first.
        cancel = True
    if cancel:
        job = client.cancel(job_id)
        too_late = job.state in ("succeeded", "failed")
        note(f"The job had already {job.state}." if too_late else "The job was cancelled.")
    else:
        note(f"The job goes on: {client.page(job_id)}")
