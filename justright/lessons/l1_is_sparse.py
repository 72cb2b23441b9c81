"""A linear model under λ‖Φ‖₁ and under λ/2·‖Φ‖², over a range of strengths."""

from math import log, sqrt

import numpy as np

from justright.lessons.drawing import series
from justright.lessons.lab import Array, Lab
from justright.lessons.populations import curvature, least_squares_data, standardized
from justright.results import Axis, LessonResult, Marker, Panel
from justright.spec.lessons import L1IsSparse
from justright.spec.regularizers import L1, L2

_STRENGTHS = np.geomspace(0.01, 10, 31)
_EPOCHS = 300


def teach(lesson: L1IsSparse, lab: Lab) -> LessonResult:
    rng, rows, useful = lab.rng("train"), lesson.rows, lesson.useful
    inputs = useful + lesson.useless
    x = standardized(rng.standard_normal((rows, inputs)))
    truth = np.linspace(2, 1, useful) * (-1) ** np.arange(useful)
    y = x[:, :useful] @ truth + lesson.noise * rng.standard_normal(rows)

    penalties: list[tuple[L1 | L2, float]] = [
        *((L1(strength=strength), 0) for strength in _STRENGTHS),
        *((L2(strength=rows * strength), strength) for strength in _STRENGTHS),
    ]
    runs = [
        lab.run_spec(
            penalty,
            max_epochs=_EPOCHS,
            batch_size=rows,
            optimizer="sgd",
            learning_rate=1 / (curvature(x) + added_curvature),
        )
        for penalty, added_curvature in penalties
    ]
    l1, l2 = np.split(lab.train(runs, least_squares_data(x, y)).weights, 2)

    # A weight stays at zero while its gradient is below λ, and noise alone seldom passes this.
    noise_level = lesson.noise * sqrt(2 * log(2 * inputs) / rows)
    at = min(int(np.searchsorted(_STRENGTHS, noise_level)), len(_STRENGTHS) - 1)
    strength = _STRENGTHS[at]
    dropped, kept = np.sum(l1[at, useful:] == 0), np.count_nonzero(l1[at, :useful])
    l1_zeros, l2_zeros = np.sum(l1[-1] == 0), np.sum(l2[-1] == 0)
    return LessonResult(
        summary=f"At λ = {strength:.2g}, L1 sets {dropped} of the {lesson.useless} useless "
        f"weights to exactly zero and keeps {kept} of the {useful} useful ones, because its pull "
        f"does not fade near zero. L2's pull does: even at λ = {_STRENGTHS[-1]:g} it has zeroed "
        f"{l2_zeros or 'none'} of the {inputs}, where L1 has zeroed {l1_zeros}.",
        figures={
            "strength": strength,
            "l1_useless_zeros": int(dropped),
            "l1_useful_kept": int(kept),
            "l1_zeros_at_strongest": int(l1_zeros),
            "l2_zeros_at_strongest": int(l2_zeros),
        },
        panels=[
            _paths_panel("Weights under L1", l1, useful, strength),
            _paths_panel("Weights under L2", l2, useful, strength),
            _zeros_panel(l1, l2, lesson.useless),
            _priors_panel(),
        ],
    )


_STRENGTH_AXIS = Axis(title="Strength λ", scale="log")


def _paths_panel(title: str, weights: Array, useful: int, strength: float) -> Panel:
    paths = weights.T
    return Panel(
        title=title,
        x=_STRENGTH_AXIS,
        y=Axis(title="Weight"),
        series=[
            *(series("Useless inputs", _STRENGTHS, path, "grey") for path in paths[useful:]),
            *(series("Useful inputs", _STRENGTHS, path, "green") for path in paths[:useful]),
        ],
        markers=[Marker(label=f"λ = {strength:.2g}", x=strength)],
    )


def _zeros_panel(l1: Array, l2: Array, useless: int) -> Panel:
    return Panel(
        title="Weights that are exactly zero",
        x=_STRENGTH_AXIS,
        y=Axis(title="Weights"),
        series=[
            series("L1", _STRENGTHS, np.sum(l1 == 0, axis=1), "orange"),
            series("L2", _STRENGTHS, np.sum(l2 == 0, axis=1), "blue"),
        ],
        markers=[Marker(label="useless inputs", y=useless)],
    )


def _priors_panel() -> Panel:
    """Each penalty is minus the log of its prior. Both have variance 1 here."""
    weight = np.linspace(-3, 3, 121)
    laplace = np.exp(-sqrt(2) * np.abs(weight)) / sqrt(2)
    gaussian = np.exp(-(weight**2) / 2) / sqrt(2 * np.pi)
    return Panel(
        title="Their priors, at equal variance",
        x=Axis(title="Weight"),
        y=Axis(title="Density"),
        series=[
            series("Laplace (L1)", weight, laplace, "orange"),
            series("Gaussian (L2)", weight, gaussian, "blue"),
        ],
    )
