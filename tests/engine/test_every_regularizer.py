"""Promises that hold for every regularizer. A new one is picked up from the spec."""

from typing import get_args

import pytest
import torch

from justright.engine.regularizers.registry import REGULARIZERS
from justright.spec.regularizers import RegularizerSpec
from tests.engine.helpers import DEVICES, fit, images, spec, train

KINDS = get_args(get_args(RegularizerSpec)[0])
DATA = images()

every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind().type)
every_device = pytest.mark.parametrize("device", DEVICES)
every_optimizer = pytest.mark.parametrize(
    "options",
    [{}, {"optimizer": "sgd", "momentum": 0.9, "learning_rate": 0.05}],
    ids=["adam", "sgd"],
)


def test_the_engine_has_each_regularizer_of_the_spec_once():
    assert sorted(each.spec.__name__ for each in REGULARIZERS) == sorted(k.__name__ for k in KINDS)


@every_kind
@every_device
@every_optimizer
@pytest.mark.parametrize("precision", ["auto", "fp32"])
def test_it_is_neutral_at_zero_strength_and_acts_by_default(kind, device, options, precision):
    plain, neutral, default = (
        fit(spec(*chosen, precision=precision, max_epochs=25, **options), DATA, device=device)
        for chosen in ([], [kind.neutral()], [kind()])
    )
    assert torch.equal(neutral.flat, plain.flat)
    assert not any(neutral.curve("penalty"))
    assert (default.flat - plain.flat).norm() > 0.01 * plain.flat.norm()


@every_kind
@every_device
@every_optimizer
def test_members_stay_independent(kind, device, options):
    runs = [
        spec(kind(), max_epochs=3, **options).model_copy(
            update={"training": spec(**options | {"learning_rate": 1e9}).training}
        ),
        spec(kind(), max_epochs=3, seed=1, **options),
        spec(max_epochs=6, **options),
        spec(kind(), max_epochs=6, **options),
    ]
    together = train(runs, DATA, device=device, stops_early=False)
    for run, member in zip(runs[1:], together[1:], strict=True):
        torch.testing.assert_close(
            member.flat, fit(run, DATA, device=device).flat, atol=1e-4, rtol=0
        )


@every_device
def test_all_combine_in_any_order(device):
    everything = [kind() for kind in KINDS]
    forward, backward = (
        fit(spec(*chosen, max_epochs=12), images(rows=1000, side=16), device=device)
        for chosen in (everything, everything[::-1])
    )
    assert torch.equal(forward.flat, backward.flat)
    assert forward.points[-1].train_loss < forward.points[0].train_loss
