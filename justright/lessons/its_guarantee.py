"""The discrete bound, with P(h) = how often the learner outputs h on fresh samples.

That prior is drawn apart from the sample that it bounds, so the bound holds however rough the
estimate is. Reseeding on the same rows gives a "prior" that has seen them, and it does not.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from justright.analysis.bounds import kl_bound, linear_bound
from justright.lessons import stumps
from justright.lessons.drawing import series
from justright.lessons.lab import Array, Lab
from justright.lessons.populations import CHANCE
from justright.results import Axis, LessonResult, Marker, Panel
from justright.spec.lessons import ItsGuarantee

DELTA = 0.05
_REPEATS = 400
_SPREAD_EVENLY = 0.1  # of the prior, so that a stump which never came up has a finite cost
_STUMPS_SHOWN = 8


@dataclass(frozen=True)
class _Trial:
    """The learner's output on one sample."""

    stump: int
    train_error: float
    true_error: float
    ties: Array  # endless reseeding on these rows would give each of them equally often
    bound: float
    reseeded_bound: float


def estimate_prior(lab: Lab, lesson: ItsGuarantee, label_noise: float) -> Array:
    """P(h) for every stump. It sums to 1."""
    rng, counts = lab.rng("prior"), np.zeros(stumps.COUNT)
    for _ in range(lesson.samples):
        lab.poll()
        sample = stumps.draw(rng, lesson.rows, label_noise)
        counts[stumps.learn(stumps.train_errors(sample), rng)] += 1
    return (1 - _SPREAD_EVENLY) * counts / lesson.samples + _SPREAD_EVENLY / stumps.COUNT


def _trials(lab: Lab, rows: int, label_noise: float, prior: Array) -> list[_Trial]:
    rng, truth, trials = lab.rng("bounded"), stumps.true_errors(label_noise), []
    for _ in range(_REPEATS):
        lab.poll()
        errors = stumps.train_errors(stumps.draw(rng, rows, label_noise))
        stump, ties = stumps.learn(errors, rng), stumps.best(errors)
        bound = kl_bound(errors[stump], -log(prior[stump]), rows, DELTA)
        reseeded = kl_bound(errors[stump], log(len(ties)), rows, DELTA)
        trials.append(_Trial(stump, errors[stump], truth[stump], ties, bound, reseeded))
    return trials


def teach(lesson: ItsGuarantee, lab: Lab) -> LessonResult:
    rows = lesson.rows
    prior = estimate_prior(lab, lesson, lesson.label_noise)
    trials = _trials(lab, rows, lesson.label_noise, prior)
    # With nothing to learn, the learner's choice is all luck, and an unpaid choice shows most.
    tosses = _trials(lab, rows, CHANCE, estimate_prior(lab, lesson, CHANCE))
    first = trials[0]
    figures = {
        "train_error": first.train_error,
        "true_error": first.true_error,
        "prior": prior[first.stump],
        "reseeded_prior": 1 / len(first.ties),
        "bound": first.bound,
        "linear_bound": linear_bound(first.train_error, -log(prior[first.stump]), rows, DELTA),
        "uniform_prior_bound": kl_bound(first.train_error, log(stumps.COUNT), rows, DELTA),
    }
    for suffix, some in (("", trials), ("_on_random_labels", tosses)):
        figures[f"broken{suffix}"] = np.mean([t.true_error > t.bound for t in some])
        figures[f"reseeded_broken{suffix}"] = np.mean(
            [t.true_error > t.reseeded_bound for t in some]
        )
    return LessonResult(
        summary=_summary(figures),
        figures=figures,
        panels=[_prior_panel(prior, first), _bounds_panel(figures), _broken_panel(figures)],
    )


def _summary(figures: dict[str, float]) -> str:
    vacuous = " (no better than guessing)" if figures["bound"] >= CHANCE else ""
    return (
        f"Fresh samples give this model P(h) = {figures['prior']:.2g}, which bounds its true "
        f"error of {figures['true_error']:.1%} by {figures['bound']:.1%}{vacuous} with "
        f"{1 - DELTA:.0%} confidence, against {figures['uniform_prior_bound']:.1%} under a uniform "
        f"prior. Reseeding on the same rows is no estimate of P(h): on random labels its bound "
        f"breaks in {figures['reseeded_broken_on_random_labels']:.0%} of {_REPEATS} repeats, and "
        f"that from fresh samples in {figures['broken_on_random_labels']:.0%}."
    )


def _prior_panel(prior: Array, trial: _Trial) -> Panel:
    likeliest = np.argsort(-prior, kind="stable")[:_STUMPS_SHOWN]
    shown = np.unique([*likeliest, *trial.ties[:_STUMPS_SHOWN], trial.stump])
    names = [stumps.describe(stump) for stump in shown]
    reseeded = np.isin(shown, trial.ties) / len(trial.ties)
    return Panel(
        title="How often the learner outputs each model",
        x=Axis(title="Model"),
        y=Axis(title="P(h)", scale="percent"),
        series=[
            series("On fresh samples", names, prior[shown], "green", "bars"),
            series("Reseeded on the same rows", names, reseeded, "orange", "bars"),
        ],
    )


def _bounds_panel(figures: dict[str, float]) -> Panel:
    return Panel(
        title="What is guaranteed from one sample",
        x=Axis(title=""),
        y=Axis(title="Error rate", scale="percent"),
        series=[
            series("Error", ["Train error"], [figures["train_error"]], "blue", "bars"),
            series("Error", ["True error"], [figures["true_error"]], "purple", "bars"),
            series("Error", ["Bound, P(h)"], [figures["bound"]], "green", "bars"),
            series("Error", ["Bound, uniform"], [figures["uniform_prior_bound"]], "grey", "bars"),
        ],
    )


def _broken_panel(figures: dict[str, float]) -> Panel:
    labels = ["Labels with a rule", "Random labels"]
    fresh, reseeded = (
        [figures[name], figures[f"{name}_on_random_labels"]]
        for name in ("broken", "reseeded_broken")
    )
    return Panel(
        title="How often the bound is broken",
        x=Axis(title=""),
        y=Axis(title=f"Share of {_REPEATS} samples", scale="percent", limits=(0, 1.1)),
        series=[
            series("P(h) from fresh samples", labels, fresh, "green", "bars"),
            series("P(h) from reseeding", labels, reseeded, "orange", "bars"),
        ],
        markers=[Marker(label=f"allowed: {DELTA:.0%}", y=DELTA)],
    )
