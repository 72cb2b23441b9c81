"""Least squares with more weights than rows, from zero and with no penalty.

Each SGD step is a sum of rows, so the weights never leave the rows' span, and the one exact fit
in that span is the shortest. Adam rescales each coordinate, and leaves it.
"""

from math import ceil
from typing import Any

import numpy as np
from numpy.linalg import norm

from justright.lessons.drawing import EPOCH, series
from justright.lessons.lab import Array, Lab
from justright.lessons.populations import curvature, least_squares_data, with_ones
from justright.results import Axis, LessonResult, Panel
from justright.spec.lessons import ImplicitRegularization

_ARRIVED = 0.01  # a distance, as a share of the shortest fit's length
_FITTED = 0.01  # an RMSE, where the target's deviation is about 1


def teach(lesson: ImplicitRegularization, lab: Lab) -> LessonResult:
    rng = lab.rng("train")
    x = rng.standard_normal((lesson.rows, lesson.inputs))
    y = x @ rng.standard_normal(lesson.inputs) / np.sqrt(lesson.inputs)
    shortest = np.linalg.pinv(with_ones(x)) @ y

    shared: dict[str, Any] = {"max_epochs": lesson.epochs, "batch_size": ceil(lesson.rows / 2)}
    runs = (
        # Half of the rows can be twice as steep as all of them.
        lab.run_spec(**shared, optimizer="sgd", learning_rate=0.5 / curvature(x)),
        lab.run_spec(**shared, optimizer="adam", learning_rate=0.02, schedule="cosine"),
    )
    sgd, adam = (lab.train([run], least_squares_data(x, y)) for run in runs)
    paths = [fits.path[:, 0] for fits in (sgd, adam)]
    distances = [norm(path - shortest, axis=1) / norm(shortest) for path in paths]
    misses = [fits.curve("train_loss") for fits in (sgd, adam)]
    figures = {"shortest_norm": float(norm(shortest))}
    for name, path, distance, miss in zip(("sgd", "adam"), paths, distances, misses, strict=True):
        figures[f"{name}_norm"] = float(norm(path[-1]))
        figures[f"{name}_distance"] = distance[-1]
        figures[f"{name}_train_rmse"] = miss[-1]

    return LessonResult(
        summary=_summary(lesson, figures),
        figures=figures,
        panels=[
            _by_epoch("Fitting the rows", "Train RMSE", *misses),
            _by_epoch("Distance from the shortest fit", "Share of its length", *distances),
            Panel(
                title="Each weight, against the shortest fit's",
                x=Axis(title="In the shortest fit"),
                y=Axis(title="After training"),
                series=[
                    series("Equal", np.sort(shortest), np.sort(shortest), "grey", "dashed"),
                    series("Adam", shortest, paths[1][-1], "orange", "points"),
                    series("SGD", shortest, paths[0][-1], "blue", "points"),
                ],
            ),
        ],
    )


def _summary(lesson: ImplicitRegularization, figures: dict[str, float]) -> str:
    rows, weights = lesson.rows, lesson.inputs + 1
    sgd, adam = figures["sgd_distance"], figures["adam_distance"]
    ends = f"SGD ends {sgd:.1%} of that fit's length away from it, and Adam {adam:.1%}"
    if rows >= weights:
        return (
            f"With {rows} rows and only {weights} weights there is one exact fit, so the optimizer "
            f"has nothing to choose. {ends}."
        )
    many = f"Endless settings of {weights} weights fit these {rows} rows exactly"
    if sgd > _ARRIVED or figures["adam_train_rmse"] > _FITTED:
        return f"{many}, and one is the shortest. {ends}, but more epochs are needed to settle."
    if adam <= _ARRIVED:
        return f"{many}, and one is the shortest. {ends}, so here both find it."
    return (
        f"{many}, and with no penalty at all SGD finds the shortest, of length "
        f"{figures['sgd_norm']:.3g}. Adam fits the rows too, but with weights of length "
        f"{figures['adam_norm']:.3g} that are {adam:.0%} away from the shortest."
    )


def _by_epoch(title: str, measure: str, sgd: Array, adam: Array) -> Panel:
    epochs = np.arange(1, len(sgd) + 1)
    return Panel(
        title=title,
        x=EPOCH,
        y=Axis(title=measure, scale="log"),
        series=[series("Adam", epochs, adam, "orange"), series("SGD", epochs, sgd, "blue")],
    )
