"""From a study's spec to its runs."""

from collections.abc import Iterator
from itertools import product
from math import exp, log, prod
from random import Random
from typing import Any, get_args

from pydantic import ValidationError

from justright.data.info import DatasetInfo
from justright.errors import InvalidInput
from justright.pipeline.presets import Changes, is_slow, preset_changes
from justright.spec.labels import baseline_of, simplified
from justright.spec.paths import FIELDS, run_of, with_values
from justright.spec.runs import RunSpec
from justright.spec.study import MOST_RUNS, Range, StudyJob


def study_runs(spec: StudyJob, dataset: DatasetInfo) -> list[RunSpec]:
    """Every setting, the baseline first, for each seed and fold."""
    base = run_of(spec)
    seeds = spec.seeds or (2 if not spec.vary and is_slow(base, dataset) else 4)
    if spec.vary:
        lists = (values for values in spec.vary.values() if isinstance(values, list))
        _check_count(spec.draws or prod(map(len, lists)), seeds, spec.folds)
        changes = list(_draws(spec, base) if spec.draws else _grid(spec))
    else:
        changes = preset_changes(spec.preset or "regularizers", base, dataset)
    settings = dict.fromkeys([baseline_of(spec), *(_changed(base, each) for each in changes)])
    _check_count(len(settings), seeds, spec.folds)
    # By seed, so that a pack's members mostly share their batches and random bits.
    return [
        setting.model_copy(
            update={
                "seed": (spec.seed + offset) % 2**53,
                "rows": setting.rows.model_copy(update={"folds": spec.folds, "fold": fold}),
            }
        )
        for fold, offset, setting in product(range(spec.folds), range(seeds), settings)
    ]


def _check_count(settings: int, seeds: int, folds: int) -> None:
    if (runs := settings * seeds * folds) > MOST_RUNS:
        per_fold = f" × {folds} folds" if folds > 1 else ""
        raise InvalidInput(
            f"The study asks for {runs:,} runs ({settings:,} settings × {seeds:,} seeds"
            f"{per_fold}), and the limit is {MOST_RUNS:,}, the baseline's included. "
            "Use fewer values, seeds or folds, or sample the grid with draws."
        )


def _grid(spec: StudyJob) -> Iterator[Changes]:
    lists = {path: values for path, values in spec.vary.items() if isinstance(values, list)}
    return (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))


def _draws(spec: StudyJob, base: RunSpec) -> Iterator[Changes]:
    luck = Random(spec.seed)
    ranges = {path: values for path, values in spec.vary.items() if isinstance(values, Range)}
    for number in range(spec.draws or 0):
        drawn = {
            path: _within(path, values, luck.random())
            if isinstance(values, Range)
            else luck.choice(values)
            for path, values in spec.vary.items()
        }
        if number == 0:
            # A range that reaches past a field's bounds is refused whatever the luck.
            for end in (0, 1):
                _changed(base, drawn | {path: _within(path, ranges[path], end) for path in ranges})
        yield drawn


def _within(path: str, bounds: Range, share: float) -> Any:
    low, high = (log(bounds.low), log(bounds.high)) if bounds.log else (bounds.low, bounds.high)
    value = low * (1 - share) + high * share
    value = exp(value) if bounds.log else value
    kind = FIELDS[path].annotation
    if path == "network.hidden" or int in (kind, *get_args(kind)):
        return round(value)
    return min(max(float(f"{value:.3g}"), bounds.low), bounds.high)


def _changed(base: RunSpec, changes: Changes) -> RunSpec:
    try:
        return simplified(with_values(base, changes))
    except ValidationError as error:
        problem = error.errors()[0]
        blamed = {path: changes[path] for path in changes if path.endswith(_place(problem["loc"]))}
        asked = ", ".join(f"{path} = {value!r:.60}" for path, value in (blamed or changes).items())
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["type"] == "extra_forbidden":
            cause = f"There is no field '{problem['loc'][-1]}' in '{problem['loc'][-2]}'"
        raise InvalidInput(f"vary: {asked} cannot be trained. {cause:.300}.") from error


def _place(location: tuple[str | int, ...]) -> str:
    """The end of a path, such as 'dropout.rate' for ('regularizers', 0, 'dropout', 'rate')."""
    names = [step for step in location if isinstance(step, str)]
    return ".".join(names[-1:] if names[:1] == ["network"] else names[-2:])
