"""`justright workers`: who trains what."""

from typing import TYPE_CHECKING

from justright.cli.models import AsJson
from justright.cli.terminal import say_json, say_table

if TYPE_CHECKING:
    from justright.views import WorkerStatus


def workers(as_json: AsJson = False) -> None:
    """List the workers of every host, with their devices, jobs and last heartbeats."""
    from justright.client import Client

    with Client.from_environment() as client:
        listed = client.workers()
    if as_json:
        say_json(listed)
    else:
        head = ["host", "pid", "device", "threads", "state", "heartbeat", "job"]
        nobody = "No worker is alive. Start one: justright worker"
        say_table(head, [_row(worker) for worker in listed], nobody)


def _row(worker: "WorkerStatus") -> list[str]:
    own = (worker.host, worker.pid, worker.device, worker.threads, worker.state)
    job = " ".join(filter(None, [worker.job_id, worker.job_kind, worker.dataset_name]))
    return [*map(str, own), f"{worker.silent_seconds:,.0f} s ago", job or "-"]
