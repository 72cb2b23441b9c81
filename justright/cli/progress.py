"""A job as it trains: a live bar in a terminal, and plain lines anywhere else."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from justright.client import ConnectionLost, JobEvent
from justright.spec.jobs import STAGED_KINDS
from justright.views import FINISHED, Job, PointEvent, Run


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
    # With no count of epochs or runs that is known at the start, the bar only pulses.
    limit = job.spec.training.max_epochs if job.spec.kind == "train" else None
    is_staged = job.kind in STAGED_KINDS
    of_many = not is_staged and (len(job.runs) > 1 or job.spec.kind == "auto")
    task = bar.add_task("", total=(len(job.runs) or None) if of_many else limit)
    epochs = 0
    shown = ""
    listed: set[str] = set()
    with bar if live else nullcontext():
        for event in events:
            if isinstance(event, PointEvent) and is_staged:
                line = _stage_line(job, event) if live else ""
            elif isinstance(event, PointEvent) and of_many:
                epochs += 1
                line = f"{_runs_line(job)}, {epochs:,} epochs in all" if live else ""
            elif isinstance(event, PointEvent):
                line = _point_line(event, limit, brief=live and console.width < 135)
                bar.update(task, completed=event.epoch)
            elif isinstance(event, ConnectionLost):
                line = "Lost the server. Reconnecting..."
            else:
                job = event
                for ended in _newly_ended(job, listed) if is_staged else ():
                    console.out(ended, highlight=False)
                line = _waiting_line(job) or (_stage_line(job) if is_staged and live else "")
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


def _stage_line(job: Job, point: PointEvent | None = None) -> str:
    """A point may come before the news of its run, and is then passed over."""
    running = {run.id: run for run in job.runs if run.state == "running"}
    if point is None:
        return next(map(_stage_name, running.values()), "" if job.state in FINISHED else "Working")
    if point.run_id not in running:
        return ""
    name = _stage_name(running[point.run_id])
    return f"{name}  epoch {point.epoch}  val loss {show_figure(point.val_loss)}"


def _newly_ended(job: Job, listed: set[str]) -> Iterator[str]:
    """A line for each run that has ended and is not in `listed`, which it then joins."""
    for run in job.runs:
        if run.outcome and run.id not in listed:
            listed.add(run.id)
            kept = run.outcome.best if run.state == "succeeded" else None
            scores = kept and (
                f"val loss {show_figure(kept.val_loss)}  val error {show_figure(kept.val_error)}"
            )
            yield f"{_stage_name(run)}  epochs {run.epoch}  {scores or run.state}"


def _stage_name(run: Run) -> str:
    return f"stage {run.stage}: {run.label}"


def show_figure(value: float | None) -> str:
    if value is None:
        return "-"
    if isinstance(value, int):
        return str(value)
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}"


def _waiting_line(job: Job) -> str:
    if job.state in FINISHED:
        return ""
    if job.waiting:
        return job.waiting
    if job.cancel_requested:
        return "Cancelling..."
    if job.kind in ("train", *STAGED_KINDS):
        return ""
    if len(job.runs) > 1:
        return _runs_line(job)
    return "Running"


def _runs_line(job: Job) -> str:
    if job.spec.kind == "auto":
        return f"Searching: {_ended(job)} runs have ended"
    if _ended(job) == len(job.runs):
        return f"All {len(job.runs)} runs have ended. Working out the result"
    return f"{_ended(job)}/{len(job.runs)} runs have ended"


def _ended(job: Job) -> int:
    return sum(run.state not in ("queued", "running") for run in job.runs)
