"""A job's runs gathered by setting: in the order of the plan at first, and ranked at the end."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from justright.findings import SettingScore, StudyResult
from justright.results import AutoResult
from justright.spec.labels import recipe_label
from justright.store.runs import StoredRun
from justright.views import Job, Run


@dataclass(frozen=True)
class SettingRow:
    label: str
    runs: list[Run]
    score: float | None
    ranked: SettingScore | None = None  # once a study has its result
    weight: float | None = None  # once an auto job has its result


def study_rows(job: Job, figure: str) -> list[SettingRow]:
    """Until there is a result, the score is the mean of `figure` over the runs that have ended."""
    groups: defaultdict[str, list[Run]] = defaultdict(list)
    for run in job.runs:
        groups[run.label].append(run)
    if isinstance(job.result, StudyResult):
        return [
            SettingRow(each.label, groups[each.label], each.score, ranked=each)
            for each in job.result.ranking
        ]
    return [SettingRow(label, runs, _mean(runs, figure)) for label, runs in groups.items()]


def auto_rows(job: Job, stored: Sequence[StoredRun]) -> list[SettingRow]:
    """The runs of a setting share a seed. The model's come first, and unfinished ones last."""
    specs = {run.id: run.spec for run in stored}
    groups: defaultdict[int, list[Run]] = defaultdict(list)
    for run in job.runs:
        groups[run.seed].append(run)
    tried = job.result.settings if isinstance(job.result, AutoResult) else []
    rows = [
        SettingRow(
            each.label, groups.pop(specs[each.run_ids[0]].seed), each.loss, None, each.weight
        )
        for each in sorted(tried, key=lambda setting: not setting.weight)
    ]
    for runs in groups.values():
        # Folds differ in difficulty, so a mean over some of them compares with nothing.
        is_whole = not tried and all(run.state == "succeeded" for run in runs)
        score = _mean(runs, "val_loss") if is_whole else None
        rows.append(SettingRow(recipe_label(specs[runs[0].id]), runs, score))
    return rows


def _mean(runs: Sequence[Run], figure: str) -> float | None:
    kept = [getattr(run.outcome.best, figure) for run in runs if run.outcome and run.outcome.best]
    values = [value for value in kept if value is not None]
    return fmean(values) if values else None
