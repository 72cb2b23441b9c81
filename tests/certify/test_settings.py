"""What a request may say, and what its settings cost."""

from itertools import product
from typing import get_args

import pytest
from pydantic import ValidationError

from justright.certify.recipes import first_run
from justright.certify.settings_code import settings_bits, value_bits
from justright.data.folder import read_info
from justright.errors import InvalidInput
from justright.spec.certify import CertifyJob, Method
from justright.spec.networks import Linear, Mlp
from justright.spec.paths import NETWORKS, REGULARIZERS
from tests.certify.helpers import dataset, pictures


def job(**settings):
    return CertifyJob(dataset_id="d", **settings)


def chance(bits):
    return sum(2.0**-each for each in bits)


def test_the_chances_of_numbers_sum_to_at_most_one():
    numbers = {float(f"{digits}e{power}") for digits in range(1000) for power in range(-12, 12)}
    assert 0.5 < chance(map(value_bits, numbers)) <= 1


def test_the_chances_of_networks_and_regularizers_sum_to_at_most_one():
    widths = [each for layers in (1, 2, 3) for each in product(range(1, 20), repeat=layers)]
    choices = product(widths[:400], ["relu", "silu"], [False, True])
    networks = {Mlp(hidden=h, activation=a, input_scale=s) for h, a, s in choices}
    assert 0.5 < chance(map(value_bits, networks | {kind() for kind in NETWORKS.values()})) <= 1

    assert chance(map(value_bits, widths)) <= 1
    usual = [kind() for kind in REGULARIZERS.values()]
    lists = [each for count in range(3) for each in product(usual, repeat=count)]
    assert 0.5 < chance(map(value_bits, lists)) <= 1


def test_the_chances_of_requests_sum_to_at_most_one():
    choices = {
        "method": ["best", *get_args(Method)],
        "prior": ["learnt", "data_free"],
        "seed": range(10),
        "bound_share": [0.1, 0.3, 0.5],
        "network": [None, Mlp(), Linear()],
        "regularizers": [None, ()],
    }
    requests = (dict(zip(choices, each, strict=True)) for each in product(*choices.values()))
    assert 0.7 < chance(settings_bits(CertifyJob.model_construct(**each)) for each in requests) <= 1


def test_defaults_cost_under_a_bit_and_a_usual_request_a_few_dozen():
    assert settings_bits(job()) == settings_bits(job(confidence=0.99)) < 1
    usual = job(method="pac_bayes", training={"max_epochs": 25}, regularizers=[{"type": "augment"}])
    assert 20 < settings_bits(usual) < 48


@pytest.mark.parametrize(
    ("given", "method"),
    [
        *[(name, "hold_out") for name in ("holdout", "hold-out", "Hold Out")],
        *[(name, "pac_bayes") for name in ("pac-bayes", "PACBayes")],
        ("auto", "best"),
        ("free_lunch", "bit_count"),
    ],
)
def test_methods_go_by_their_obvious_spellings(given, method):
    assert job(method=given).method == method


def test_an_unknown_method_is_answered_with_the_names():
    names = "'best', 'hold_out', 'bit_count', 'shrinkage' or 'pac_bayes'"
    with pytest.raises(ValidationError, match=names):
        job(method="vc")


def test_training_that_is_partly_given_keeps_the_rest_of_the_recipe(tmp_path):
    info = read_info(dataset(tmp_path, pictures()))

    def training(**given):
        stored = job(training=given).model_dump_json()
        return first_run(CertifyJob.model_validate_json(stored), info).training

    usual = first_run(job(), info).training
    assert (usual.schedule, usual.learning_rate) == ("cosine", 0.002)
    assert training(max_epochs=3) == usual.model_copy(update={"max_epochs": 3})
    assert training(schedule="constant", learning_rate=0.001).schedule == "constant"
    assert training(optimizer="sgd").learning_rate == 0.05
    with pytest.raises(ValidationError, match="greater than or equal to 1"):
        training(max_epochs=0)
    with pytest.raises(InvalidInput, match="momentum is for SGD"):
        training(momentum=0.9)


def test_each_choice_of_training_is_paid_for():
    flags = (job(training={"batch_scaling": each}) for each in (False, True))
    schedules = (job(training={"schedule": each}) for each in ("constant", "linear", "cosine"))
    assert chance(map(settings_bits, flags)) == pytest.approx(chance(map(settings_bits, schedules)))
