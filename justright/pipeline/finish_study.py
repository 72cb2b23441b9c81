"""The result of a study."""

from collections.abc import Callable, Iterator, Sequence

from justright.analysis.conclusions import conclude, describe_learning_curve
from justright.analysis.row_losses import Measure
from justright.analysis.sweeps import sweeps
from justright.analysis.verdict import CONFIDENCE
from justright.data.loading import load_training_data
from justright.errors import JobFailed
from justright.findings import SettingScore, StudyResult, Verdict
from justright.pipeline.finishing import Finished, FinishedRun, JobRuns
from justright.pipeline.ranking import rank
from justright.pipeline.references import reference_scores
from justright.spec.labels import baseline_of
from justright.spec.study import StudyJob


def finish_study(spec: StudyJob, trained: JobRuns, cancelled: Callable[[], bool]) -> Finished:
    runs = {run.id: run for run in trained.runs}
    if not any(run.is_usable for run in trained.runs):
        raise JobFailed(
            f"None of the study's {len(runs)} runs has weights to keep: each diverged at once, or "
            "failed. Lower the learning rate, or read the runs' errors."
        )
    measure = Measure.monitored_by(spec, trained.dataset)
    ranking = rank(trained.runs, baseline_of(spec), measure, cancelled)
    table = ranking.table
    verdict: Verdict
    if spec.preset == "learning_curve" or list(spec.vary) == ["rows.share"]:
        # With regularizers listed, the baseline is no point of the curve.
        curve = [row for row in table if row.usable_runs and _is_on_curve(row, table)] or table[:1]
        verdict, summary = "not_compared", describe_learning_curve(curve, measure.name)
        delivered = max(curve, key=lambda row: row.train_rows or 0)
    else:
        (verdict, summary), delivered = conclude(table, measure.name), table[0]

    seeds = len({run.spec.seed for run in trained.runs})
    data = load_training_data(trained.dataset_folder)
    rows = spec.rows.model_copy(update={"folds": spec.folds})
    result = StudyResult(
        summary=summary,
        verdict=verdict,
        winner=delivered.label if verdict == "better" else None,
        delivered=delivered.label,
        metric=measure.metric,
        metric_name=measure.name,
        confidence=CONFIDENCE,
        seeds=seeds,
        folds=spec.folds,
        validation_rows=ranking.validation_rows,
        ranking=table,
        sweeps=list(sweeps(table, {row.label: runs[row.run_ids[0]].spec for row in table})),
        references=reference_scores(data, rows, measure, cancelled),
        notes=list(_notes(trained.runs, seeds)),
    )
    members = [run_id for run_id in delivered.run_ids if runs[run_id].is_usable]
    return Finished(result, dict.fromkeys(members, 1 / len(members)))


def _is_on_curve(row: SettingScore, table: Sequence[SettingScore]) -> bool:
    regularized = any(set(other.setting) - {"rows.share"} for other in table)
    return not (row.is_baseline and regularized)


def _notes(runs: Sequence[FinishedRun], seeds: int) -> Iterator[str]:
    if seeds == 1:
        yield (
            "With one seed, the intervals assume that another seed would change as much as other "
            "rows would. Use 4 seeds to measure it."
        )
    outcomes = [run.outcome for run in runs if run.outcome]
    if failed := len(runs) - len(outcomes):
        yield f"{failed} of {len(runs)} runs failed. Settings are compared on the runs they share."
    if diverged := sum(outcome.stop_reason == "diverged" for outcome in outcomes):
        yield (
            f"{diverged} of {len(runs)} runs diverged. One that had a usable epoch before that "
            "is still scored, at its best."
        )
    if (cut_short := sum(map(_was_cut_short, runs))) > len(runs) / 4:
        yield (
            f"{cut_short} of {len(runs)} runs were at their best near the epoch limit. "
            "Regularizers slow learning, so more epochs may change the ranking."
        )


def _was_cut_short(run: FinishedRun) -> bool:
    best, training = run.outcome.best if run.outcome else None, run.spec.training
    return (
        best is not None
        and training.schedule == "constant"
        and (best.epoch > 0.9 * training.max_epochs)
    )
