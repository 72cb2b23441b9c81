"""A pack member is the network that it would be alone, and in ordinary torch."""

import numpy as np
import pytest
import torch

from justright.engine.device import has_bf16
from justright.engine.trainer import Trainer
from tests.engine.helpers import (
    DEVICES,
    PlainMlp,
    adam,
    assert_same_weights,
    classes,
    fit,
    initial_tensors,
    plain_loss,
    regression,
    spec,
    train,
    train_plainly,
)

PROBLEMS = {"classes": classes(), "regression": regression(), "two targets": regression(targets=2)}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("hidden", [(), (16, 8)])
@pytest.mark.parametrize(("optimizer", "momentum"), [("adam", 0), ("sgd", 0), ("sgd", 0.9)])
def test_a_run_equals_a_plain_torch_loop(device, problem, hidden, optimizer, momentum):
    data, run = PROBLEMS[problem], spec(hidden=hidden, optimizer=optimizer, momentum=momentum)

    def sgd(model):
        return torch.optim.SGD(model.parameters(), lr=0.01, momentum=momentum)

    reference = train_plainly(run, data, adam if optimizer == "adam" else sgd)
    assert_same_weights(fit(run, data, device=device), reference)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_a_member_equals_the_same_run_alone_while_others_leave(device, optimizer):
    data, common = classes(), {"optimizer": optimizer, "max_epochs": 12}
    runs = [
        spec({"type": "dropout", "rate": 0.3}, **common | {"max_epochs": 2}),
        spec({"type": "dropout", "rate": 0.1}, {"type": "l2"}, seed=1, **common),
        spec({"type": "l1"}, learning_rate=0.03, schedule="cosine", **common | {"max_epochs": 5}),
        spec(seed=2, clip_norm=0.1, warmup_epochs=2, **common),
        spec({"type": "dropout", "input_rate": 0.2, "masks": "per_batch"}, **common),
    ]
    for run, member in zip(runs, train(runs, data, device=device), strict=True):
        (alone,) = train([run], data, device=device)
        assert member.curve("val_loss") == pytest.approx(alone.curve("val_loss"), rel=1e-4)
        torch.testing.assert_close(member.tensors, alone.tensors, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ["auto", "fp32"])
def test_the_same_spec_and_seed_give_the_same_curve(device, precision):
    runs = [spec({"type": "dropout"}, seed=seed, precision=precision) for seed in (7, 7, 8)]
    first, again, other = (fit(run, classes(), device=device) for run in runs)
    assert first.curve("val_loss") == again.curve("val_loss") != other.curve("val_loss")
    assert torch.equal(first.flat, again.flat)


@pytest.mark.parametrize("device", DEVICES)
def test_auto_precision_is_as_good_as_fp32_on_every_seed(device):
    data, lowest = classes(rows=600, inputs=20), {}
    for precision in ("auto", "fp32"):
        runs = [
            spec({"type": "dropout"}, hidden=(32, 32), seed=seed, max_epochs=6, precision=precision)
            for seed in range(32)
        ]
        results = train(runs, data, device=device)
        lowest[precision] = np.array([min(result.curve("val_loss")) for result in results])
        uses_bf16 = precision == "auto" and has_bf16(torch.device(device))
        assert results[0].outcome.precision == ("bf16" if uses_bf16 else "fp32")
    ratio = lowest["auto"] / lowest["fp32"]
    assert abs(ratio.mean() - 1) < 0.01
    assert ratio.max() < 1.1


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("problem", ["classes", "regression"])
def test_a_diverged_member_is_marked_and_harms_no_other(device, optimizer, problem):
    common = {"optimizer": optimizer, "clip_norm": 5}
    healthy = spec(**common)
    wild, beside = train(
        [spec(learning_rate=1e9, **common), healthy], PROBLEMS[problem], device=device
    )
    assert (wild.outcome.stop_reason, wild.outcome.best, wild.tensors) == ("diverged", None, None)
    assert all(np.isfinite(v) for v in dict(wild.points[0]).values() if isinstance(v, float))
    (alone,) = train([healthy], PROBLEMS[problem], device=device)
    assert beside.curve("val_loss") == pytest.approx(alone.curve("val_loss"), rel=1e-4)


def test_the_backward_pass_equals_autograd_under_dropout():
    data, run = classes(), spec(hidden=(7, 5))
    network = Trainer([run], data).pack.network
    parameters, model = network.initial(0), PlainMlp(initial_tensors(run, data))
    x, y = torch.from_numpy(data.train.x), torch.from_numpy(data.train.y)
    rng = torch.Generator().manual_seed(0)
    masks = {
        layer: (torch.rand(1, units, len(x), generator=rng) > 0.4) / 0.6
        for layer, units in [(1, 7), (2, 5)]
    }

    outputs, backward = network.forward(parameters, x[None], lambda layer, _: masks[layer], 0)
    outputs.requires_grad_()
    gradient = parameters.clone()
    backward(*torch.autograd.grad(plain_loss(outputs[0].T, y), outputs), gradient)

    hidden = x
    for layer in (1, 2):
        hidden = model.layers[layer - 1](hidden).relu() * masks[layer][0].T
    plain_loss(model.layers[2](hidden), y).backward()
    expected = {name: value.grad[None] for name, value in model.named_parameters()}
    torch.testing.assert_close(network.layout.views(gradient), expected)


def test_gradient_clipping_equals_torchs():
    data, run = classes(), spec(optimizer="sgd", learning_rate=0.5, clip_norm=0.2)
    reference = train_plainly(
        run,
        data,
        lambda model: torch.optim.SGD(model.parameters(), lr=0.5),
        before_step=lambda model: torch.nn.utils.clip_grad_norm_(model.parameters(), 0.2),
    )
    assert_same_weights(fit(run, data), reference)


@pytest.mark.parametrize(
    ("schedule", "make"),
    [
        ("cosine", lambda o: torch.optim.lr_scheduler.CosineAnnealingLR(o, 28)),
        ("linear", lambda o: torch.optim.lr_scheduler.LinearLR(o, 1, 0, 28)),
    ],
)
def test_schedules_equal_torchs(schedule, make):
    data, run, schedulers = classes(), spec(schedule=schedule), []  # 4 epochs of 7 steps

    def scheduled(model):
        schedulers.append(make(adam(model)))
        return schedulers[0].optimizer

    reference = train_plainly(run, data, scheduled, after_step=lambda _: schedulers[0].step())
    assert_same_weights(fit(run, data), reference)


def test_warm_up_raises_the_rate_evenly():
    result = fit(spec(warmup_epochs=4, max_epochs=6), classes())
    assert result.curve("learning_rate") == pytest.approx([0.0025, 0.005, 0.0075, 0.01, 0.01, 0.01])


def test_runs_of_different_shapes_cannot_share_a_pack():
    with pytest.raises(ValueError, match="must share"):
        Trainer([spec(hidden=(4,)), spec(hidden=(5,))], classes())


@pytest.mark.parametrize("device", DEVICES)
def test_silu_a_learnt_input_scale_and_beta2_equal_plain_torch(device):
    network = {"hidden": (16, 8), "activation": "silu", "input_scale": True}
    data, run = classes(), spec(network=network, beta2=0.9)
    reference = train_plainly(
        run, data, lambda model: torch.optim.Adam(model.parameters(), 0.01, (0.9, 0.9))
    )
    result = fit(run, data, device=device)
    assert_same_weights(result, reference)
    assert result.tensors["input_scale"].std() > 0.01


@pytest.mark.parametrize("device", DEVICES)
def test_muon_is_close_to_torchs_which_rounds_to_bf16(device):
    data, muons = classes(), []
    run, other = (spec(hidden=(16, 8), optimizer="muon", max_epochs=1, seed=s) for s in (0, 1))

    def make(model):
        options = {"lr": 0.01, "weight_decay": 0, "adjust_lr_fn": "match_rms_adamw"}
        muons.append(torch.optim.Muon(model.weights[:-1], **options))
        return torch.optim.Adam([model.weights[-1], *model.biases], lr=0.01)

    def step_muon(model):
        muons[0].step()
        muons[0].zero_grad()

    reference = train_plainly(run, data, make, before_step=step_muon).state_dict()
    start, (_, result) = initial_tensors(run, data), train([other, run], data, device=device)
    for name, tensor in result.tensors.items():
        assert (tensor - reference[name]).norm() < 0.1 * (tensor - start[name]).norm()
