"""The commands for jobs that exist: jobs, follow, cancel, resume, clone and delete."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from justright.cli.following import AsJson, follow_job
from justright.cli.models import AsJson as ListAsJson
from justright.cli.spec_options import assigned
from justright.cli.terminal import say, say_json, say_table
from justright.spec.base import Deletable

if TYPE_CHECKING:
    from justright.views import JobSummary

JobId = Annotated[str, typer.Argument(metavar="JOB", help="An id from: justright jobs")]

_WITH_IT: dict[Deletable, str] = {
    "job": "its runs and the models that it made",
    "model": "its files",
    "dataset": "its uploaded file",
}


def jobs(
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many to list.")] = 20,
    as_json: ListAsJson = False,
) -> None:
    """List the newest jobs. A queued one shows its place."""
    from justright.client import Client

    with Client.from_environment() as client:
        listed = client.jobs(limit)
    if as_json:
        say_json(listed)
    else:
        head = ["job", "kind", "state", "submitted", "model", "dataset"]
        say_table(head, [_row(job) for job in listed], "There are no jobs.")


def follow(job_id: JobId, as_json: AsJson = False) -> None:
    """Show a job's progress until it ends. Ctrl-C leaves it running."""
    from justright.client import Client

    with Client.from_environment() as client:
        follow_job(client, client.job(job_id), as_json, cancels=False)


def cancel(job_id: JobId) -> None:
    """Stop a job, and keep its best model so far."""
    from justright.client import Client
    from justright.views import FINISHED, Job

    with Client.from_environment() as client:
        job = client.cancel(job_id)
        if job.state not in FINISHED:
            *_, job = (event for event in client.follow(job.id) if isinstance(event, Job))
    say("The job was cancelled." if job.cancel_requested else f"The job had already {job.state}.")
    if job.model_id:
        say(f"Model: {job.model_id}")


def resume(job_id: JobId, as_json: AsJson = False) -> None:
    """Let a cancelled or failed job go on from its checkpoints, and follow it."""
    from justright.client import Client

    with Client.from_environment() as client:
        follow_job(client, client.resume(job_id), as_json)


def clone(
    job_id: JobId,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="PATH=VALUE",
            help="A change, such as seed=1, dropout.rate=0.3 or device=gpu. null gives the "
            "default. Repeat it for more.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Submit a job's spec again, and follow the new job."""
    from justright.client import Client

    changes = assigned({}, assignments or [])
    with Client.from_environment() as client:
        follow_job(client, client.clone(job_id, changes), as_json)


def delete(
    what: Annotated[Deletable, typer.Argument(metavar="job|model|dataset")],
    ids: Annotated[list[str], typer.Argument(metavar="ID...")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask. Only a terminal is.")] = False,
) -> None:
    """Delete jobs, models or datasets for good, unless something still uses them."""
    from justright.client import Client

    with Client.from_environment() as client:
        for its_id in ids:
            if sys.stdin.isatty() and not yes:
                typer.confirm(f"Delete {what} {its_id}, with {_WITH_IT[what]}?", abort=True)
            client.delete(what, its_id)
            say(f"Deleted {what} {its_id}.")


def _row(job: "JobSummary") -> list[str]:
    state = f"queued, place {job.queue_place}" if job.queue_place else job.state
    submitted = f"{job.created_at.astimezone():%Y-%m-%d %H:%M}"
    data = f"{job.dataset_id} {job.dataset_name}" if job.dataset_id else "-"
    return [job.id, job.kind, state, submitted, job.model_id or "-", data]
