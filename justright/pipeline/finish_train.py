"""The result of a job that trained one network."""

from justright.analysis.equivalents import l2_equivalents
from justright.curve import Point, RunOutcome
from justright.data.info import DatasetInfo
from justright.errors import JobFailed
from justright.pipeline.finishing import Finished, JobRuns
from justright.results import TrainResult
from justright.spec.jobs import TrainJob


def finish_train(spec: TrainJob, trained: JobRuns) -> Finished:
    [run], dataset = trained.runs, trained.dataset
    outcome = run.outcome
    assert outcome, "A job of one run fails with its pack"
    if outcome.best is None:
        raise JobFailed(
            f"Training diverged in epoch {outcome.stopped_epoch}, so there are no weights to keep. "
            f"Lower the learning rate from {spec.training.learning_rate:g}"
            + "".join(f", or weaken {regularizer.type}" for regularizer in spec.regularizers)
            + "."
        )
    summary = (
        f"{_why_it_stopped(spec, outcome, outcome.best)} {_what_was_kept(outcome.best, dataset)}"
    )
    equivalents = l2_equivalents(spec, outcome.train_rows)
    result = TrainResult(summary=summary, best=outcome.best, l2_equivalents=equivalents)
    return Finished(result, {run.id: 1.0})


def _why_it_stopped(spec: TrainJob, outcome: RunOutcome, best: Point) -> str:
    epoch = outcome.stopped_epoch
    if outcome.stop_reason == "diverged":
        return f"Training diverged in epoch {epoch}; a lower learning rate may do better."
    if outcome.stop_reason == "patience":
        patience = spec.early_stopping.patience
        plural = "s" if patience > 1 else ""
        return f"Stopped at epoch {epoch}, after {patience} epoch{plural} without a new best."
    if best.epoch == epoch and spec.training.schedule == "constant":
        return f"Still improving at the limit of epoch {epoch}; more epochs may do better."
    return f"Stopped at the limit of epoch {epoch}."


def _what_was_kept(best: Point, dataset: DatasetInfo) -> str:
    if dataset.task == "regression":
        unit = ", in standard deviations" if len(dataset.targets) > 1 else ""
        scores = f"RMSE {best.val_loss:,.6g} and MAE {best.val_error:,.6g}{unit}"
    else:
        calibrated = f"({best.calibrated_loss:.4g} once calibrated)"
        scores = f"loss {best.val_loss:.4g} {calibrated} and error {best.val_error:.1%}"
    return f"Kept epoch {best.epoch}, with validation {scores}."
