"""A study's ranked table: each setting's runs together, and its change against the baseline."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean

import numpy as np

from justright.analysis.row_losses import Measure
from justright.analysis.verdict import Interval, Losses, Paired, intervals, pair
from justright.errors import Cancelled
from justright.findings import Change, SettingScore
from justright.pipeline.finishing import FinishedRun
from justright.spec.labels import BASELINE_LABEL, label_of, setting_of
from justright.spec.runs import RunSpec


@dataclass(frozen=True)
class Ranking:
    table: list[SettingScore]  # best first
    validation_rows: int


def rank(
    runs: Sequence[FinishedRun], baseline: RunSpec, measure: Measure, cancelled: Callable[[], bool]
) -> Ranking:
    groups: defaultdict[str, list[FinishedRun]] = defaultdict(list)
    for run in runs:
        groups[label_of(setting_of(run.spec, baseline))].append(run)
    seeds = list(dict.fromkeys(run.spec.seed for run in runs))
    one_of_each_fold = {run.spec.rows.fold: run for run in runs if run.is_usable}
    folds = np.concatenate(
        [np.full(len(run.held_out().rows), fold) for fold, run in one_of_each_fold.items()]
    )

    def losses_of(group: Sequence[FinishedRun]) -> Losses:
        if cancelled():
            raise Cancelled
        losses = np.full((len(seeds), len(folds)), np.nan)
        for run in group:
            if run.outcome and (best := run.outcome.best):
                held_out, place = run.held_out(), seeds.index(run.spec.seed)
                of_rows = measure.of_rows(held_out.outputs, held_out.y, best.temperature)
                losses[place, folds == run.spec.rows.fold] = of_rows
        return losses

    # One setting's losses at a time: those of a thousand runs may not fit in memory.
    baseline_losses = losses_of(groups[BASELINE_LABEL])
    table, pairs = {}, {}
    for label, group in groups.items():
        losses = baseline_losses if label == BASELINE_LABEL else losses_of(group)
        table[label] = _row(group, baseline, losses, measure)
        if label != BASELINE_LABEL and (paired := pair(losses, baseline_losses, folds)):
            pairs[label] = paired
    for (label, paired), interval in zip(pairs.items(), intervals([*pairs.values()]), strict=True):
        table[label].change = _change(paired, interval, measure)
    baseline_score = table[BASELINE_LABEL].score
    return Ranking(sorted(table.values(), key=lambda row: _place(row, baseline_score)), len(folds))


def _row(
    group: Sequence[FinishedRun], baseline: RunSpec, losses: Losses, measure: Measure
) -> SettingScore:
    setting = setting_of(group[0].spec, baseline)
    outcomes = [run.outcome for run in group if run.outcome]
    kept = [outcome.best for outcome in outcomes if outcome.best]
    row = SettingScore(
        label=label_of(setting),
        setting=setting,
        is_baseline=not setting,
        run_ids=[run.id for run in group],
        usable_runs=len(kept),
        diverged_runs=sum(outcome.stop_reason == "diverged" for outcome in outcomes),
    )
    if kept:
        of_seeds = [
            measure.of_mean(np.nanmean(each)) for each in losses if not np.isnan(each).all()
        ]
        row.score = measure.of_mean(float(np.nanmean(losses)))
        row.score_low, row.score_high = min(of_seeds), max(of_seeds)
        row.train_loss = _mean(point.train_loss for point in kept)
        row.val_loss = _mean(point.val_loss for point in kept)
        row.val_error = _mean(point.val_error for point in kept)
        row.best_epoch = _mean(point.epoch for point in kept)
        row.parameters, row.train_rows = outcomes[0].parameters, outcomes[0].train_rows
    return row


def _mean(values: Iterable[float | None]) -> float:
    return fmean(value for value in values if value is not None)


def _change(paired: Paired, interval: Interval, measure: Measure) -> Change | None:
    if paired.baseline <= 0:
        return None  # no share of a perfect score
    estimate, low, high = (
        measure.of_mean(paired.baseline + difference) / measure.of_mean(paired.baseline) - 1
        for difference in (paired.difference, *interval)
    )
    return Change(estimate=estimate, low=low, high=high)


def _place(row: SettingScore, baseline_score: float | None) -> tuple[float, bool]:
    """By the paired change, so that a setting gains nothing from lacking a hard fold or seed."""
    score = inf if row.score is None else row.score
    if row.change and baseline_score is not None:
        score = baseline_score * (1 + row.change.estimate)
    return score, not row.is_baseline
