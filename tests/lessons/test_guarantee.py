"""The bound's formulas, and the conditions under which the lesson may use them."""

from math import log

import numpy as np
import pytest

from justright.analysis.bounds import kl_bound, kl_inverse, linear_bound
from justright.lessons import stumps
from justright.lessons.its_guarantee import estimate_prior
from justright.lessons.lab import Lab
from justright.spec.lessons import ItsGuarantee
from tests.lessons.helpers import taught

BITS = log(2)


@pytest.mark.parametrize(
    ("formula", "arguments", "expected"),
    [
        (linear_bound, (0.02, 1000, 60_000, 0.05), 0.115092197433),
        (linear_bound, (0.02, 1000, 60_000, 0.05, 1), 0.073433191076),
        (linear_bound, (0.3, 50, 10_000, 0.01, 20, 4), 0.755734729731),
        (linear_bound, (0, 216_000 * BITS, 60_000, 0.05), 13.863220993817),
        (kl_bound, (0.04, 3040 * BITS, 60_000, 0.05), 0.114074324493),
        (kl_bound, (0, 216_000 * BITS, 60_000, 0.05), 0.917534873070),
        (kl_inverse, (0.1, 0.05), 0.220078601107),
        (kl_inverse, (0, 0.01), 0.009950166251),
        (kl_inverse, (0.3, 0), 0.3),
        (kl_inverse, (0.5, 5), 0.999988649889),
        (kl_inverse, (1, 0.1), 1),
    ],
)
def test_bounds_match_reference_values(formula, arguments, expected):
    assert formula(*arguments) == pytest.approx(expected, abs=1e-10)


def test_linear_bound_refuses_a_lambda_for_which_it_is_no_bound():
    with pytest.raises(ValueError, match="λ > 1/2"):
        linear_bound(0.1, 1, 100, 0.05, lam=0.5)


def test_train_errors_are_those_of_the_rule_that_each_stump_names():
    rows = stumps.draw(np.random.default_rng(0), 50, label_noise=0.2)
    errors = stumps.train_errors(rows)

    for stump in range(0, stumps.COUNT, 127):
        rule = stumps.describe(stump)
        column, level = map(int, rule[1:].replace("≤", ">").split(">"))
        says_yes = (rows.x[:, column - 1] > level) ^ ("≤" in rule)
        assert errors[stump] == np.mean(says_yes != rows.y)


def test_true_errors_are_what_a_huge_sample_measures():
    rows = stumps.draw(np.random.default_rng(0), 200_000, label_noise=0.2)

    assert stumps.train_errors(rows) == pytest.approx(stumps.true_errors(0.2), abs=0.006)


def test_prior_sums_to_one_and_rules_no_stump_out():
    prior = estimate_prior(Lab(0, lambda: False), ItsGuarantee(samples=20), label_noise=0.1)

    assert prior.sum() == pytest.approx(1)
    assert prior.min() > 0


def test_no_sample_serves_both_the_prior_and_the_bound(monkeypatch):
    draw, samples = stumps.draw, []

    def recording(rng, rows, label_noise):
        sample = draw(rng, rows, label_noise)
        samples.append((label_noise, sample.x.tobytes()))
        return sample

    monkeypatch.setattr(stumps, "draw", recording)
    taught.__wrapped__("its_guarantee", rows=20, samples=20)

    assert len(set(samples)) == len(samples) > 40
