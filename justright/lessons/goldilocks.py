"""Polynomials of rising order, fit to a noisy sine by least squares."""

import numpy as np
from numpy.polynomial import Legendre

from justright.data.arrays import Rows
from justright.lessons.drawing import series
from justright.lessons.lab import Array, Lab
from justright.results import Axis, Colour, LessonResult, Marker, Panel
from justright.spec.lessons import Goldilocks

_VALIDATION_ROWS, _TEST_ROWS = 200, 2000
_CLEARLY_WORSE = 1.1


def _truth(x: Array) -> Array:
    y: Array = np.sin(np.pi * x)
    return y


def draw(rng: np.random.Generator, rows: int, noise: float) -> Rows:
    x = rng.uniform(-1, 1, rows)
    return Rows(x, _truth(x) + noise * rng.standard_normal(rows))


def _fit(rows: Rows, order: int) -> Legendre:
    # The same polynomials as powers of x, but far better conditioned.
    basis = np.polynomial.legendre.legvander(rows.x, order)
    return Legendre(np.linalg.lstsq(basis, rows.y)[0])


def rmse(fit: Legendre, rows: Rows) -> float:
    return float(np.sqrt(np.mean((fit(rows.x) - rows.y) ** 2)))


def teach(lesson: Goldilocks, lab: Lab) -> LessonResult:
    train = draw(lab.rng("train"), lesson.rows, lesson.noise)
    validation = draw(lab.rng("validation"), _VALIDATION_ROWS, lesson.noise)
    fits = [_fit(train, order) for order in range(lesson.max_order + 1)]
    on_train, on_validation = ([rmse(fit, rows) for fit in fits] for rows in (train, validation))
    order = int(np.argmin(on_validation))
    lab.poll()
    # The test rows exist only once the choice is made, and meet only the chosen fit.
    test = rmse(fits[order], draw(lab.rng("test"), _TEST_ROWS, lesson.noise))

    highest = lesson.max_order
    if lesson.noise and on_validation[-1] > _CLEARLY_WORSE * on_validation[order]:
        seen = (
            f"Order {highest} fits the noise: its RMSE is {on_train[-1]:.3g} on the training rows "
            f"and {on_validation[-1]:.3g} on the validation rows."
        )
    else:
        seen = (
            f"Even order {highest} hardly overfits here, with an RMSE of {on_train[-1]:.3g} on "
            f"the training rows and {on_validation[-1]:.3g} on the validation rows."
        )
    return LessonResult(
        summary=f"{seen} Validation picks order {order}, and the test rows, scored once, give it "
        f"{test:.3g}, where the noise alone costs {lesson.noise:.3g}.",
        figures={
            "chosen_order": order,
            "train_rmse": on_train[order],
            "validation_rmse": on_validation[order],
            "test_rmse": test,
            "highest_order_train_rmse": on_train[-1],
            "highest_order_validation_rmse": on_validation[-1],
        },
        panels=[_fits_panel(train, fits, order), _scores_panel(on_train, on_validation, order)],
    )


def _fits_panel(train: Rows, fits: list[Legendre], chosen: int) -> Panel:
    x = np.linspace(-1, 1, 301)
    colours: dict[int, Colour] = {1: "purple", len(fits) - 1: "orange", chosen: "green"}
    curves = [
        series(f"Order {order}{' (chosen)' * (order == chosen)}", x, fits[order](x), colours[order])
        for order in sorted(colours)
    ]
    reach = 1.4 * max(1, np.abs(train.y).max())
    return Panel(
        title="Too stiff, just right, too supple" if 1 < chosen < len(fits) - 1 else "The fits",
        x=Axis(title="x"),
        y=Axis(title="y", limits=(-reach, reach)),
        series=[
            series("Truth", x, _truth(x), "grey", "dashed"),
            *curves,
            series("Training rows", train.x, train.y, "blue", "points"),
        ],
    )


def _scores_panel(train: list[float], validation: list[float], chosen: int) -> Panel:
    orders = range(len(train))
    return Panel(
        title="Validation picks the order",
        x=Axis(title="Order of the polynomial"),
        # A wild fit can miss by thousands, which would flatten the rest.
        y=Axis(title="RMSE", limits=(0, 2 * validation[0])),
        series=[
            series("Train", orders, train, "blue"),
            series("Validation", orders, validation, "orange"),
        ],
        markers=[Marker(label=f"chosen: order {chosen}", x=chosen)],
    )
