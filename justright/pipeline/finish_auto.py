"""The result of an `auto` job: its settings ranked, and the ensemble chosen from them."""

from collections import defaultdict
from collections.abc import Sequence

from justright.analysis.ensembles import Predicted, combine
from justright.auto.selection import evidence, select
from justright.errors import JobFailed
from justright.pipeline.finishing import Finished, FinishedRun, JobRuns
from justright.results import AutoResult, TriedSetting
from justright.spec.labels import recipe_label

_MOST_MEMBERS = 80


def finish_auto(trained: JobRuns) -> Finished:
    bags = _bags(trained.runs)
    pooled = [
        combine([Predicted.of(run.held_out()) for run in bag], [1] * len(bag)) for bag in bags
    ]
    most = _MOST_MEMBERS // len(bags[0])
    weights = select([evidence(each) for each in pooled], pooled[0].has_classes, most)

    def loss(predicted: Predicted) -> float:
        return trained.dataset.as_on_curves(float(predicted.row_losses().mean()))

    settings = [
        TriedSetting(
            label=recipe_label(bag[0].spec),
            run_ids=[run.id for run in bag],
            loss=loss(each),
            weight=weight,
        )
        for bag, each, weight in zip(bags, pooled, weights, strict=True)
    ]
    settings.sort(key=lambda setting: setting.loss)
    members = {
        run: each.weight / len(each.run_ids)
        for each in settings
        if each.weight
        for run in each.run_ids
    }
    folds, together = bags[0][0].spec.rows.folds, loss(combine(pooled, weights))
    rows = f"{folds} folds" if folds > 1 else "the validation rows"
    summary = (
        f"Settings tried: {len(settings)}, on {rows}. Networks in the model: {len(members)}. "
        f"Its held-out {'loss' if pooled[0].has_classes else 'RMSE'} is {together:,.5g}, against "
        f"{settings[0].loss:,.5g} for the best setting alone. The same rows chose both, so only "
        "the test score is unbiased."
    )
    return Finished(
        AutoResult(summary=summary, folds=folds, loss=together, settings=settings), members
    )


def _bags(runs: Sequence[FinishedRun]) -> list[list[FinishedRun]]:
    """Each setting's runs. Only those that cover the same folds can be compared."""
    by_seed: defaultdict[int, list[FinishedRun]] = defaultdict(list)
    for run in runs:
        if run.is_usable:
            by_seed[run.spec.seed].append(run)
    if not by_seed:
        raise JobFailed("No network of the search reached a usable epoch. Give it more time.")
    fullest = _folds_of(max(by_seed.values(), key=len))
    return [bag for bag in by_seed.values() if _folds_of(bag) == fullest]


def _folds_of(bag: Sequence[FinishedRun]) -> list[int]:
    return [run.spec.rows.fold for run in bag]
