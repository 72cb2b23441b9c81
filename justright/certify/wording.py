"""A bound and its assumptions in plain words."""

from collections.abc import Sequence

from justright.certificates import Evidence, show_error
from justright.data.info import SplitBy, Suspicion
from justright.data.wording import counted, quoted
from justright.spec.certify import Method, Prior

_RANDOM_SAMPLES: dict[SplitBy, str] = {
    "random": "The rows are an independent random sample of a source",
    "group": "The groups are an independent random sample of a source",
    "given": "You made the split, so this assumes that its train and validation rows together "
    "are an independent random sample of a source",
}


def statement(bound: float, confidence: float, vacuous: bool, evidence: Evidence) -> str:
    error = "error"
    if evidence.clip:
        error = f"mean absolute error, clipped at {show_error(evidence.clip, evidence)},"
    verdict = "That is vacuous: guessing" if vacuous else "Guessing"
    return (
        f"With {100 * confidence:.12g}% confidence, this model's {error} on new data from the same "
        f"source is at most {show_error(bound, evidence, rounds_up=True)}. "
        f"{verdict} has {show_error(evidence.guessing_error, evidence)}."
    )


def doubts(suspicions: Sequence[Suspicion]) -> str:
    """To follow the statement, where the upload does not look like a random sample."""
    how = {"group": "grouped by", "time": "in the order of"}
    signs = [f"{how[each.kind]} {quoted(each.column)}" for each in suspicions if each.kind in how]
    if not signs:
        return ""
    return (
        f" But the rows seem to be {' and '.join(signs)}, and the bound does not hold for new "
        "groups or later times."
    )


def assumptions(evidence: Evidence, method: Method, prior: Prior, split_by: SplitBy) -> list[str]:
    said = [
        f"{_RANDOM_SAMPLES[split_by]}, and new data comes from that same source. The bound says "
        "nothing about drift, or about another source.",
        _loss(evidence),
        _rows(evidence, method, prior),
        _repeats(evidence),
    ]
    if evidence.draws:
        said.append(
            "It covers the noisy network, which draws its weights anew for each row, as this "
            "model's predictions do. It does not cover the mean weights."
        )
    if method == "bit_count":
        said.append("If the upload dropped rows for their target, the bound leaves out their like.")
    else:
        said.append(
            "How the upload was read is taken as fixed beforehand: the task, the kinds and "
            "spellings of columns, the rows that were dropped, and the size and range of images. "
            "A repeat on the same rows in another file, or on another server, is not paid for."
        )
    return said


def _repeats(evidence: Evidence) -> str:
    """Also where the bound's rows have none, since a case that recurs may lie outside them."""
    said = (
        "Copies and groups count once. The bound is for a random row of a new one, so a case that "
        "comes again and again in new data can raise the error over all rows above it."
    )
    if evidence.rows > evidence.units:
        said += (
            f" Here {evidence.rows:,} rows count as {evidence.units:,}, and the bound starts from "
            "the larger of the errors with and without the repeats."
        )
    return said


def _loss(evidence: Evidence) -> str:
    if evidence.clip is None:
        return "An error is a wrong most likely class. The probabilities are not covered."
    return (
        f"An absolute error above {show_error(evidence.clip, evidence)} counts as that much, so "
        "the bound says nothing about the size of larger misses, or about the intervals."
    )


def _rows(evidence: Evidence, method: Method, prior: Prior) -> str:
    rows = counted(evidence.rows, "row")
    if method == "bit_count":
        return (
            f"The bound counts all {rows} outside the test set, and holds for every file at once. "
            "The file is the whole model, with its preprocessing and classes."
        )
    learnt = {
        "learnt": f"The {'model' if method == 'hold_out' else 'prior'} and the preprocessing",
        "data_free": "The prior saw no data. The preprocessing and the calibration",
    }[prior]
    return (
        f"The bound's {rows} were drawn from the non-test rows without a look at their labels. "
        f"{learnt} were fitted on the others."
    )
