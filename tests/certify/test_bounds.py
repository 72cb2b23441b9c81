"""The bounds' arithmetic, against values worked out with 60 digits."""

from math import log

import pytest

from justright.analysis import bounds
from justright.analysis.bounds import best_linear_bound as linear_best_lambda
from justright.analysis.bounds import clopper_pearson, gaussian_kl, kl_inverse
from justright.analysis.bounds import linear_bound as linear
from justright.certificates import Evidence, show_error
from justright.certify.proof import Terms, prove


def shrinkage(loss, squared_distance, sigma, rows, delta, max_loss):
    divergence = gaussian_kl(squared_distance**0.5, sigma, 0, sigma)
    return linear(loss, divergence, rows, delta, max_loss=max_loss)


def evidence(loss, rows, **more):
    fields = {"unit_error": loss, "row_error": loss, "guessing_error": 0.9, "clip": None}
    return Evidence(units=rows, rows=rows, **fields | more)


def bit_count(loss, bits, rows, delta):
    terms = Terms("bit_count", "data_free", 1 - delta, "random")
    return prove(evidence(loss, rows, file_bits=bits), terms)


def occam_linear(*inputs):
    return bit_count(*inputs).lecture_form


def occam_kl(*inputs):
    return bit_count(*inputs).bound


def maurer(loss, divergence, rows, delta):
    return bounds.kl_bound(loss, divergence + bounds.maurer_cost(rows), rows, delta)


def maurer_mc(loss, draws, sampling_delta, divergence, rows, delta):
    return maurer(bounds.kl_bound(loss, 0, draws, sampling_delta), divergence, rows, delta)


CASES = [
    (linear, (0.02, 1000.0, 60000, 0.05, 5.0, 1.0), 0.11509219743273649),
    (linear, (0.02, 1000.0, 60000, 0.05, 1.0, 1.0), 0.07343319107578514),
    (linear, (0.3, 50.0, 10000, 0.01, 20.0, 4.0), 0.7557347297311844),
    (linear_best_lambda, (0.02, 1000.0, 60000, 0.05), 0.06750796426182545),
    (shrinkage, (0.05, 4.0, 0.03, 60000, 0.05, 1.0), 0.26159425504590517),
    (occam_linear, (0.04, 3040, 60000, 0.05), 0.23982992233109146),
    (occam_kl, (0.04, 3040, 60000, 0.05), 0.11407432449317634),
    (occam_linear, (0.0, 216000, 60000, 0.05), 13.863220993816824),
    (occam_kl, (0.0, 216000, 60000, 0.05), 0.9175348730701873),
    (kl_inverse, (0.1, 0.05), 0.22007860110692468),
    (kl_inverse, (0.0, 0.01), 0.009950166250831949),
    (kl_inverse, (0.3, 0.0), 0.3),
    (kl_inverse, (0.5, 5.0), 0.9999886498887344),
    (kl_inverse, (1.0, 0.1), 1.0),
    (maurer, (0.05, 6234.0, 60000, 0.025), 0.21063334878390405),
    (maurer, (0.011, 3.0, 30000, 0.025), 0.014293042693372279),
    (maurer_mc, (0.011, 150000, 0.01, 3.0, 30000, 0.025), 0.015241115122919697),
    (gaussian_kl, ([0.3, -0.4, 0.0], [0.1, 0.1, 0.1], [0.0, 0.0, 0.0], [0.1, 0.1, 0.1]), 12.5),
    (
        gaussian_kl,
        ([0.1, -0.2, 0.05], [0.02, 0.05, 0.01], [0.0, -0.1, 0.05], [0.03, 0.03, 0.03]),
        12.271029550788064,
    ),
    (clopper_pearson, (312, 30000, 0.035), 0.011520366256278834),
]


@pytest.mark.parametrize(("bound", "inputs", "expected"), CASES)
def test_bounds_have_their_reference_values(bound, inputs, expected):
    assert bound(*inputs) == pytest.approx(expected, abs=1e-10)


def test_a_noisy_bound_pays_for_every_choice_and_for_sampling():
    terms = Terms("pac_bayes", "learnt", 0.95, "random", 3, 0.1, settings_bits=20, sigma_bits=6)
    bound = prove(evidence(0.011, 30_000, draws=150_000, kl=3), terms)

    delta = 0.05 * 0.1 / (3 * 4)
    expected = maurer_mc(0.011, 150_000, 0.1 * delta, 3 + 26 * log(2), 30_000, 0.9 * delta)
    assert bound.bound == pytest.approx(expected, abs=1e-12)
    parts = bound.training_error + bound.monte_carlo_term + bound.complexity_term
    assert parts == pytest.approx(expected)


def test_hold_out_is_clopper_pearson_from_the_larger_error():
    terms = Terms("hold_out", "learnt", 0.93, "random", job_number=1)
    for errors in ({"row_error": 0.001}, {"unit_error": 0.001, "row_error": 311.2 / 30_000}):
        bound = prove(evidence(312 / 30_000, 30_000, **errors), terms)
        assert bound.bound == pytest.approx(0.011520366256278834, abs=1e-10)
        assert bound.bound < bound.kl_form < bound.lecture_form


def test_a_regression_is_bounded_in_the_units_of_its_clip():
    terms = Terms("hold_out", "learnt", 0.95, "random")
    bound = prove(evidence(40, 60, clip=400, guessing_error=80), terms)

    assert bound.bound == pytest.approx(400 * kl_inverse(0.1, log(20) / 60))
    assert bound.vacuous
    assert "clipped at 400" in bound.statement


def test_costs_beyond_the_range_of_floats_give_a_vacuous_bound():
    terms = Terms("hold_out", "learnt", 0.95, "random", settings_bits=5000)
    assert prove(evidence(0.1, 100), terms).bound == 1


def test_a_bound_is_never_rounded_down():
    assert show_error(0.012301, evidence(0, 1), rounds_up=True) == "1.24%"
    assert show_error(123_401, evidence(0, 1, clip=1e6), rounds_up=True) == "123,500"
