"""What a compress job says of the files that it wrote."""

from collections.abc import Sequence

from justright.compress.goals import Allowance, Scores
from justright.compression import CompressedFile, CompressResult, FileScore, ratio_text
from justright.models import ModelInfo
from justright.pipeline.compress_search import Search
from justright.pipeline.compress_steps import File
from justright.pipeline.compress_teacher import Teacher
from justright.spec.regularizers import Augment


def report(
    file: CompressedFile,
    source: ModelInfo,
    teacher: Teacher,
    search: Search,
    chosen: File,
    allowance: Allowance | None,
) -> CompressResult:
    original = FileScore(
        label="Original",
        bytes=4 * source.parameters,
        val_error=teacher.scores.error.value,
        val_loss=teacher.scores.loss.value,
        weights=source.parameters,
    )
    stages = [each for each in search.han if each.size > chosen.size] + [chosen]
    goal_met = allowance is None or allowance.admits(chosen.scores)
    return CompressResult(
        **dict(file),
        summary=_summary(file, teacher, chosen.scores, goal_met),
        stages=[original, *(each.described() for each in stages)],
        frontier=[each.described() for each in _frontier(search.files, chosen)],
        limit=allowance and allowance.most,
        goal_met=goal_met,
        notes=_notes(source, teacher),
    )


def _frontier(files: Sequence[File], chosen: File) -> list[File]:
    best: list[File] = []
    for file in sorted(files, key=lambda file: file.size):
        lowest = min((each.scores.headline.value for each in best), default=float("inf"))
        if file is chosen or file.scores.headline.value < lowest:
            best.append(file)
    return best[::-1]


def _summary(file: CompressedFile, teacher: Teacher, scores: Scores, goal_met: bool) -> str:
    after, before = scores.headline.value, teacher.scores.headline.value
    if scores.has_classes:
        score = f"Validation error is {after:.2%}, against {before:.2%} before."
    else:
        score = f"Validation RMSE is {after:,.6g}, against {before:,.6g} before."
    gain = f"{ratio_text(file.ratio)} less" if file.ratio > 1 else "with its preprocessing more"
    size = f"The file takes {file.bytes:,} bytes, {gain} than the original's weights."
    if goal_met:
        return f"{size} {score}"
    return (
        f"No single network scored as well as was asked; more effort may get closer. {size} {score}"
    )


def _notes(source: ModelInfo, teacher: Teacher) -> list[str]:
    notes = []
    if left_out := source.member_count - teacher.members:
        notes.append(
            f"{left_out} of the ensemble's {source.member_count} networks trained on the rows that "
            "score these files, so they neither taught nor count in the original's score. On new "
            "rows the whole ensemble may do a little better than that."
        )
    if any(isinstance(each, Augment) for each in teacher.student.spec.regularizers):
        notes.append("Retraining used the original's augmentation.")
    return notes
