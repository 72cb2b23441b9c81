"""Networks that differ only in seed, and the loss of their averaged probabilities."""

from math import log

import numpy as np

from justright.lessons.drawing import series
from justright.lessons.lab import Array, Lab
from justright.lessons.populations import same_sign, same_sign_data
from justright.results import Axis, LessonResult, Panel
from justright.spec.lessons import Ensembles

_UNSEEN_ROWS = 4000
_WIDTH = 32


def losses_by_size(log_likelihoods: Array) -> Array:
    """From ln p(label) as (members, rows), the mean log loss of ensembles of 1, 2, … members.

    The ensembles of a size are the runs of neighbours on a ring. Each member is in equally many,
    so their members' mean loss is the same at every size.
    """
    losses, total = [], np.full_like(log_likelihoods, -np.inf)
    for size in range(1, len(log_likelihoods) + 1):
        total = np.logaddexp(total, np.roll(log_likelihoods, size, axis=0))
        losses.append(log(size) - total.mean())
    return np.array(losses)


def teach(lesson: Ensembles, lab: Lab) -> LessonResult:
    runs = [
        lab.run_spec(
            width=_WIDTH, member=member, max_epochs=lesson.epochs, batch_size=64, learning_rate=0.01
        )
        for member in range(lesson.members)
    ]
    # No curve is shown, so the rows that are scored after each epoch are few.
    fits = lab.train(runs, same_sign_data(lab, lesson.rows, lesson.label_noise, unseen_rows=16))
    unseen = same_sign(lab.rng("test"), _UNSEEN_ROWS, lesson.label_noise)
    log_likelihoods = lab.log_probabilities(fits, unseen.x)[:, unseen.y, np.arange(_UNSEEN_ROWS)]
    alone, together = -log_likelihoods.mean(1), losses_by_size(log_likelihoods)
    gaps, beaten = together[0] - together, int(np.sum(together[-1] < alone))

    members, sizes = lesson.members, np.arange(1, lesson.members + 1)
    size_axis = Axis(title="Networks in the ensemble")
    return LessonResult(
        summary=f"Alone, the {members} networks have a mean log loss of {together[0]:.3f} on "
        f"unseen rows, and their averaged probabilities have {together[-1]:.3f}: Jensen's gap of "
        f"{gaps[-1]:.2g} comes from their disagreeing, and is never negative. The ensemble beats "
        f"{'all' if beaten == members else beaten} of its members here, but only matching their "
        "mean is guaranteed.",
        figures={
            "mean_member_loss": together[0],
            "best_member_loss": alone.min(),
            "ensemble_loss": together[-1],
            "jensen_gap": gaps[-1],
            "jensen_gap_of_two": gaps[1],
            "members_beaten": beaten,
        },
        panels=[
            Panel(
                title="Loss on unseen rows",
                x=size_axis,
                y=Axis(title="Log loss"),
                series=[
                    series("Each network", np.ones(members), alone, "blue", "points"),
                    series("Their mean", sizes, np.full(members, together[0]), "blue", "dashed"),
                    series("Ensemble", sizes, together, "green"),
                ],
            ),
            Panel(
                title="Jensen's gap",
                x=size_axis,
                y=Axis(title="Mean loss minus the ensemble's"),
                series=[series("Jensen's gap", sizes, gaps, "purple", "bars")],
            ),
        ],
    )
