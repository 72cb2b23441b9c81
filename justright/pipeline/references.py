"""Models that are no networks, scored on a study's validation rows, for a sense of scale."""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from threadpoolctl import threadpool_limits

from justright.analysis.row_losses import Measure
from justright.data.arrays import Rows, TrainingData
from justright.data.subsets import choose_rows
from justright.errors import Cancelled
from justright.findings import Reference
from justright.spec.runs import RowChoice

Outputs = NDArray[np.float64]  # (validation rows, outputs): logits, or standardized predictions

_FEWEST_ROWS = 1000
_ROUNDS = (5, 10, 20, 35, 60, 100, 150, 220, 300)
# A guard for slow machines. Otherwise the limits on work decide, so that scores repeat.
_MOST_SECONDS = 10


def _guess(data: TrainingData) -> Iterator[Outputs]:
    yield _fitted(DummyClassifier() if data.classes else DummyRegressor(), data)


def _linear(data: TrainingData) -> Iterator[Outputs]:
    for strength in (100, 10, 1):
        if data.classes:
            yield _fitted(LogisticRegression(C=1 / strength), data)
        else:
            yield _fitted(Ridge(strength, solver="lsqr"), data)


def _boosted_trees(data: TrainingData) -> Iterator[Outputs]:
    kind = HistGradientBoostingClassifier if data.classes else HistGradientBoostingRegressor
    targets = [data.train.y] if data.classes else list(data.train.y.T)
    models = [kind(warm_start=True, early_stopping=False, random_state=0) for _ in targets]
    for rounds in _ROUNDS:
        yield np.hstack(
            [
                _fitted(
                    model.set_params(max_iter=rounds), replace(data, train=Rows(data.train.x, y))
                )
                for model, y in zip(models, targets, strict=True)
            ]
        )


def _fitted(model: Any, data: TrainingData) -> Outputs:
    model.fit(data.train.x, data.train.y)
    x = data.validation.x
    if not data.classes:
        return np.asarray(model.predict(x), dtype=np.float64).reshape(len(x), -1)
    # The training rows may lack a class.
    probabilities = np.zeros((len(x), data.classes))
    probabilities[:, model.classes_] = model.predict_proba(x)[:, : len(model.classes_)]
    return np.asarray(np.log(probabilities.clip(min=1e-7)))


class _Model(NamedTuple):
    name: Literal["guess", "linear", "boosted_trees"]
    label: str
    stages: Callable[[TrainingData], Iterator[Outputs]]  # ever closer fits to the training rows
    most_rows: float  # that it can train on in a few seconds


def reference_scores(
    data: TrainingData, rows: RowChoice, measure: Measure, cancelled: Callable[[], bool]
) -> list[Reference]:
    inputs = prod(data.train.x.shape[1:])
    trees = 1 if data.classes == 2 else data.outputs
    # A tree's search for splits costs as much as 5,000 rows do, and its upkeep as 20 inputs.
    tree_rows = 4e7 / rows.folds / (trees * (inputs + 20)) - 5000
    linear_rows = 5e7 / rows.folds / (inputs * (1 + data.outputs / 10) + 10 * data.outputs)
    models = [
        _Model("guess", "Majority class" if data.classes else "Mean", _guess, np.inf),
        _Model("linear", "Linear model", _linear, linear_rows),
        _Model("boosted_trees", "Boosted trees", _boosted_trees, tree_rows),
    ]
    # One thread, since the other cores belong to other workers.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return [_reference(model, data, rows, measure, cancelled) for model in models]


def _reference(
    model: _Model,
    data: TrainingData,
    rows: RowChoice,
    measure: Measure,
    cancelled: Callable[[], bool],
) -> Reference:
    reference = Reference(name=model.name, label=model.label)
    error = Measure("error" if data.classes else "mae", measure.scale)
    losses, errors = [], []
    for fold in range(rows.folds):
        chosen, _ = choose_rows(data, rows.model_copy(update={"fold": fold}))
        count = len(chosen.train.y)
        if model.most_rows < min(count, _FEWEST_ROWS):
            reference.note = "Left out: too slow for this many inputs, outputs and folds."
            return reference
        if model.most_rows < count:
            chosen, _ = choose_rows(chosen, RowChoice(share=model.most_rows / count))
            reference.note = f"Trained on {len(chosen.train.y):,} of {count:,} rows, to save time."
        if model.name != "guess" and data.classes and len(np.unique(chosen.train.y)) < 2:
            reference.note = "Left out: its training rows hold only one class."
            return reference

        deadline = time.monotonic() + _MOST_SECONDS / rows.folds
        tried: list[tuple[NDArray[np.float64], NDArray[np.float64]]] = []
        y = chosen.validation.y
        for outputs in model.stages(_as_table(chosen, needs_inputs=model.name != "guess")):
            if cancelled():
                raise Cancelled
            tried.append((measure.of_rows(outputs, y), error.of_rows(outputs, y)))
            # As for the networks, the validation rows say when to stop, and what to keep.
            best = int(np.argmin([of_rows.mean() for of_rows, _ in tried]))
            if len(tried) - best > 2:
                break
            if time.monotonic() > deadline:
                reference.note = f"Stopped after about {_MOST_SECONDS} seconds."
                break
        losses.append(tried[best][0])
        errors.append(tried[best][1])
    reference.score = measure.of_mean(np.concatenate(losses).mean())
    reference.val_error = error.of_mean(np.concatenate(errors).mean())
    return reference


def _as_table(data: TrainingData, needs_inputs: bool) -> TrainingData:
    """Images become rows of pixels between 0 and 1."""

    def flat(rows: Rows) -> Rows:
        x = rows.x.reshape(len(rows.x), -1)[:, : None if needs_inputs else 1]
        return Rows(x / np.float32(255) if x.dtype == np.uint8 else x, rows.y)

    return replace(data, train=flat(data.train), validation=flat(data.validation))
