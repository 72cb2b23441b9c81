"""A job as it trains: a live bar in a terminal, and plain lines anywhere else."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from justright.client import ConnectionLost, JobEvent
from justright.views import FINISHED, Job, PointEvent


def show_progress(job: Job, events: Iterable[JobEvent], file: TextIO) -> Job:
    """Show the events until they end, and give the job as it was last seen."""
    console = Console(file=file)
    live = file.isatty() and console.is_interactive
    bar = Progress(
        BarColumn(bar_width=12),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
    )
    # A lesson has no epochs to count, so its bar only pulses.
    limit = job.spec.training.max_epochs if job.spec.kind == "train" else None
    of_many = len(job.runs) > 1 or job.spec.kind == "auto"
    task = bar.add_task("", total=(len(job.runs) or None) if of_many else limit)
    epochs = 0
    shown = ""
    with bar if live else nullcontext():
        for event in events:
            if isinstance(event, PointEvent) and of_many:
                epochs += 1
                line = f"{_runs_line(job)}, {epochs:,} epochs in all" if live else ""
            elif isinstance(event, PointEvent):
                line = _point_line(event, limit, brief=live and console.width < 135)
                bar.update(task, completed=event.epoch)
            elif isinstance(event, ConnectionLost):
                line = "Lost the server. Reconnecting..."
            else:
                job = event
                line = _waiting_line(job)
                if of_many:
                    bar.update(task, completed=_ended(job))
            if line and line != shown:
                shown = line
                bar.update(task, description=line)
                if not live:
                    print(line, file=file, flush=True)
    return job


def _point_line(point: PointEvent, limit: int | None, brief: bool) -> str:
    figures = {
        "train loss": point.train_loss,
        "val loss": point.val_loss,
        "val error": point.val_error,
        "overconfidence": point.overconfidence_gap,
        "best": point.best_epoch,
        "patience": point.patience_left,
    }
    if brief:
        figures = {name: figures[name] for name in ("val loss", "best", "patience")}
    shown = (f"{name} {show_figure(value)}" for name, value in figures.items())
    return "  ".join([f"epoch {point.epoch}/{limit}", *shown])


def show_figure(value: float | None) -> str:
    if value is None:
        return "-"
    if isinstance(value, int):
        return str(value)
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}"


def _waiting_line(job: Job) -> str:
    if job.state in FINISHED:
        return ""
    if job.workers_alive == 0:
        return "No worker is alive yet. If none is starting, run: justright worker"
    if job.cancel_requested:
        return "Cancelling..."
    if job.state == "queued":
        return "Queued"
    if len(job.runs) > 1:
        return _runs_line(job)
    return "" if job.spec.kind == "train" else "Running"


def _runs_line(job: Job) -> str:
    if job.spec.kind == "auto":
        return f"Searching: {_ended(job)} runs have ended"
    if _ended(job) == len(job.runs):
        return f"All {len(job.runs)} runs have ended. Working out the result"
    return f"{_ended(job)}/{len(job.runs)} runs have ended"


def _ended(job: Job) -> int:
    return sum(run.state not in ("queued", "running") for run in job.runs)
