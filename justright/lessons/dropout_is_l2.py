"""A linear model trained with dropout, beside one trained with the penalty that it amounts to.

Dropping inputs at rate α, and scaling the rest by 1/(1 − α), adds α/(1 − α)·Σ E[xᵢ²]Φᵢ² to the
expected squared error. On standardized inputs that is `l2` with λ = N·α/(1 − α).
"""

import numpy as np
from numpy.linalg import norm

from justright.lessons.drawing import series
from justright.lessons.lab import Array, Lab
from justright.lessons.populations import curvature, least_squares_data, standardized
from justright.results import Axis, LessonResult, Marker, Panel
from justright.spec.lessons import DropoutIsL2
from justright.spec.regularizers import L2, Dropout, RegularizerSpec
from justright.spec.runs import RunSpec

_RATES = np.linspace(0, 0.9, 10)
_EPOCHS = 1500
_CLOSE = 0.05


def _penalty(rate: float) -> float:
    return rate / (1 - rate)


def _ridge(x: Array, y: Array, rate: float) -> Array:
    """The closed form. The inputs are centred, so the bias plays no part."""
    rows, inputs = x.shape
    return np.linalg.solve(x.T @ x / rows + _penalty(rate) * np.eye(inputs), x.T @ y / rows)


def teach(lesson: DropoutIsL2, lab: Lab) -> LessonResult:
    rng, rows, rate = lab.rng("train"), lesson.rows, lesson.rate
    # Correlated inputs, or the penalty would only scale every weight by one factor.
    x = rng.standard_normal((rows, lesson.inputs)) + 0.6 * rng.standard_normal((rows, 1))
    x = standardized(x)
    y = standardized(x @ rng.standard_normal(lesson.inputs) + 0.5 * rng.standard_normal(rows))

    def run(regularizer: RegularizerSpec, rate: float) -> RunSpec:
        return lab.run_spec(
            regularizer,
            max_epochs=_EPOCHS,
            batch_size=rows,
            optimizer="sgd",
            learning_rate=0.2 / (curvature(x) + _penalty(rate)),
            momentum=0.8,
            schedule="cosine",  # steps that fade average the masks out
        )

    strength = rows * _penalty(rate)
    runs = [run(L2(strength=strength), rate), *(run(Dropout(rate=r), r) for r in (rate, *_RATES))]
    l2, dropout, *by_rate = lab.train(runs, least_squares_data(x, y)).weights
    plain = _ridge(x, y, 0)
    figures = {
        "l2_strength": strength,
        "distance_from_l2": float(norm(dropout - l2) / norm(l2)),
        "distance_from_closed_form": float(norm(dropout - _ridge(x, y, rate)) / norm(l2)),
        "length_kept": float(norm(dropout) / norm(plain)),
    }

    inputs, fine = [f"x{i + 1}" for i in range(lesson.inputs)], np.linspace(0, _RATES[-1], 46)
    predicted = [norm(_ridge(x, y, r)) for r in fine]
    close = figures["distance_from_l2"] < _CLOSE
    cause = "" if close else ", which is noise from the masks that more rows would average out"
    return LessonResult(
        summary=f"Dropout at rate {rate:g} leaves the weights {figures['length_kept']:.0%} of "
        "the length that they have without it. L2 with λ = N·rate/(1 − rate) = "
        f"{strength:,.4g} drops nothing, and its weights differ from dropout's by "
        f"{figures['distance_from_l2']:.1%}{cause}.",
        figures=figures,
        panels=[
            Panel(
                title=f"The weights at rate {rate:g}",
                x=Axis(title="Input"),
                y=Axis(title="Weight"),
                series=[
                    series("Neither", inputs, plain, "grey", "points"),
                    series("L2", inputs, l2, "blue", "rings"),
                    series("Dropout", inputs, dropout, "orange", "points"),
                ],
                markers=[Marker(label="", y=0)],
            ),
            Panel(
                title="Their length at every rate",
                x=Axis(title="Dropout rate"),
                y=Axis(title="‖Φ‖"),
                series=[
                    series("L2, in closed form", fine, predicted, "blue"),
                    series("Dropout, trained", _RATES, norm(by_rate, axis=1), "orange", "points"),
                ],
                markers=[Marker(label=f"rate {rate:g}", x=rate)],
            ),
        ],
    )
