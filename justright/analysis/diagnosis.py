"""Label a run from a few points of its curve. Plain Python, since the server does it live."""

from dataclasses import dataclass
from math import log
from typing import NamedTuple

from justright.analysis.next_step import next_step
from justright.curve import StopReason
from justright.data.info import DatasetInfo
from justright.findings import Diagnosis, Evidence, Fit
from justright.spec.runs import RunSpec

# Shares of the loss of guessing, or of the validation loss. Regression compares squared errors.
_FAR_OF_GUESSING, _FAR_OF_VALIDATION = 0.1, 0.25
_MEMORIZED_OF_GUESSING, _MEMORIZED_OF_VALIDATION = 0.03, 0.9
_NO_GAP_OF_VALIDATION = 0.05
_LITTLE_LEARNT_OF_GUESSING = 2 / 3
_MUCH_LEFT_OF_GUESSING = 0.2
_CLEAR_RISE = 0.1
_CLEAR_FALL_OF_GUESSING, _CLEAR_FALL_OF_VALIDATION = 0.002, 0.02


class Losses(NamedTuple):
    epoch: int
    train: float
    validation: float


@dataclass(frozen=True)
class Course:
    """A run so far. An epoch whose figures are not finite is None."""

    epoch: int
    stop_reason: StopReason | None
    kept: Losses | None
    last: Losses | None
    earlier: Losses | None  # three quarters of the way to the last epoch


def guessing_loss(dataset: DatasetInfo) -> float:
    """Of predicting the class shares, or the mean, for the training rows."""
    if dataset.task == "regression":
        return dataset.target_spread
    counts = dataset.class_counts or [1] * len(dataset.classes)
    return -sum(count * log(count / sum(counts)) for count in counts if count) / sum(counts)


def diagnose(run: RunSpec, course: Course, dataset: DatasetInfo, parameters: int) -> Diagnosis:
    guess, kept, last = guessing_loss(dataset), course.kept, course.last
    label: Fit
    if course.stop_reason == "diverged" or kept is None or last is None:
        label, summary = "diverged", f"Diverged: the loss blew up by epoch {max(course.epoch, 1)}."
    else:
        label, summary = _judge(run, course, kept, last, guess, dataset.task == "regression")
    splits, folds = dataset.splits, run.rows.folds
    rows = splits.train if folds == 1 else (splits.train + splits.validation) * (1 - 1 / folds)
    advice, next_job = next_step(label, run, dataset)
    evidence = Evidence(
        epoch=kept.epoch if kept else None,
        train_loss=kept.train if kept else None,
        val_loss=kept.validation if kept else None,
        last_train_loss=last.train if last else None,
        last_val_loss=last.validation if last else None,
        guessing_loss=guess,
        parameters=parameters,
        training_values=max(1, round(rows * run.rows.share)) * len(dataset.targets),
    )
    return Diagnosis(
        label=label, summary=summary, evidence=evidence, advice=advice, next_job=next_job
    )


def _judge(
    run: RunSpec, course: Course, kept: Losses, last: Losses, guess: float, regression: bool
) -> tuple[Fit, str]:
    loss, power = ("RMSE", 2) if regression else ("loss", 1)

    def share(part: float, whole: float) -> float:
        return min(part / whole, 1e9) ** power if whole > 0 else 1.0

    def is_far(at: Losses) -> bool:
        gap = share(at.validation, guess) - share(at.train, guess)
        relative = 1 - share(at.train, at.validation)
        return (gap > _FAR_OF_GUESSING and relative > _FAR_OF_VALIDATION) or (
            gap > _MEMORIZED_OF_GUESSING and relative > _MEMORIZED_OF_VALIDATION
        )

    def is_close(first: float, second: float) -> bool:
        return share(first, second) > 1 - _NO_GAP_OF_VALIDATION

    def both(at: Losses) -> str:
        return f"validation {loss} is {_number(at.validation)} and train {loss} {_number(at.train)}"

    if _is_improving(run, course, kept, last, guess):
        earlier = course.earlier
        if earlier is None or earlier.validation <= kept.validation:
            return "still_improving", (
                f"Still improving: the best epoch is {kept.epoch} of {last.epoch}, "
                f"where {both(kept)}."
            )
        return "still_improving", (
            f"Still improving: validation {loss} fell from {_number(earlier.validation)} at epoch "
            f"{earlier.epoch} to {_number(kept.validation)} at epoch {kept.epoch}, "
            f"where train {loss} is {_number(kept.train)}."
        )
    if is_far(kept):
        return "overfit", (
            f"Overfit: at the kept epoch {kept.epoch}, validation {loss} is "
            f"{_number(kept.validation)}, far above the train {loss} of {_number(kept.train)}."
        )
    if is_far(last) and share(last.validation, kept.validation) > 1 + _CLEAR_RISE:
        return "overfit", (
            f"Overfit after epoch {kept.epoch}, which is kept: by epoch {last.epoch}, validation "
            f"{loss} rose from {_number(kept.validation)} to {_number(last.validation)}, while "
            f"train {loss} went from {_number(kept.train)} to {_number(last.train)}."
        )
    left = share(min(kept.train, last.train), guess)
    # No gap at the end, or none at the kept epoch and nothing more learnt since.
    no_gap = is_close(last.train, last.validation) or (
        is_close(kept.train, kept.validation) and is_close(last.train, kept.train)
    )
    if left > _LITTLE_LEARNT_OF_GUESSING or (no_gap and left > _MUCH_LEFT_OF_GUESSING):
        return "underfit", (
            f"Underfit: even on the training rows, {loss} is {_number(kept.train)} where guessing "
            f"gives {_number(guess)}, and validation {loss} is {_number(kept.validation)}. "
            "Either the network is held back, or the inputs say no more."
        )
    return "just_right", (
        f"Just right: at the kept epoch {kept.epoch}, {both(kept)}, "
        f"where guessing gives {_number(guess)}."
    )


def _is_improving(run: RunSpec, course: Course, kept: Losses, last: Losses, guess: float) -> bool:
    if course.stop_reason == "patience":
        return False
    since_best, patience = last.epoch - kept.epoch, run.early_stopping.patience
    if course.stop_reason is None:
        # While it trains, a few epochs without a new best are only noise.
        return since_best <= patience / 2
    if since_best > max(1, last.epoch / 10):
        return False
    if course.earlier is None or (since_best == 0 and last.epoch < patience):
        return True
    before = course.earlier.validation
    least = max(_CLEAR_FALL_OF_VALIDATION * before, _CLEAR_FALL_OF_GUESSING * guess)
    return before - kept.validation > least


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= value < 1e9 else f"{value:.3g}"
