"""A run's diagnosis and a study's ranked table, as lines of text."""

from collections.abc import Iterator

from justright.cli.progress import show_figure
from justright.cli.terminal import aligned
from justright.findings import Change, SettingScore, StudyResult
from justright.views import Job

_ROWS_SHOWN = 30


def describe_diagnosis(job: Job) -> Iterator[str]:
    if job.kind == "train" and (diagnosis := job.runs[0].diagnosis):
        evidence = diagnosis.evidence
        yield diagnosis.summary
        yield (
            f"For context: {evidence.parameters:,} parameters, "
            f"{evidence.training_values:,} training values."
        )
        yield f"Next: {diagnosis.advice} (justright {diagnosis.next_job.kind})."


def describe_study(job: Job) -> Iterator[str]:
    if not isinstance(result := job.result, StudyResult):
        return
    axes = {sweep.axis for sweep in result.sweeps}
    sizes = [name for name in ("parameters", "train_rows") if name in axes]
    heading = ["", result.metric_name, f"change ({result.confidence:.0%} interval)"]
    table = [[*heading, "train loss", "epoch", *(name.replace("_", " ") for name in sizes)]]
    for place, row in enumerate(result.ranking):
        if place < _ROWS_SHOWN or row.is_baseline:
            table.append(_cells(row) + [show_figure(getattr(row, name)) for name in sizes])
    yield from aligned(table)
    if hidden := len(result.ranking) - len(table) + 1:
        yield f"... and {hidden} more. --json has them all."
    scores = (f"{each.label.lower()} {show_figure(each.score)}" for each in result.references)
    yield f"On the same rows: {', '.join(scores)}"
    yield from (f"{each.label}: {each.note}" for each in result.references if each.note)
    yield from result.notes


def _cells(row: SettingScore) -> list[str]:
    change = "baseline" if row.is_baseline else _change(row.change)
    epoch = row.best_epoch and round(row.best_epoch)
    return [row.label, show_figure(row.score), change, *map(show_figure, (row.train_loss, epoch))]


def _change(change: Change | None) -> str:
    return f"{change.estimate:+.1%} ({change.low:+.1%} to {change.high:+.1%})" if change else "-"
