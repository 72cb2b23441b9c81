"""Small problems, and short ways to train on them."""

from dataclasses import dataclass, field

import numpy as np
import pytest
import torch
from torch import nn

from justright.curve import EpochDone, RunOutcome
from justright.data.arrays import Rows, TrainingData
from justright.engine.procedure import Procedure
from justright.engine.randomness import generator
from justright.engine.trainer import Trainer
from justright.spec.runs import RunSpec

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def classes(rows=200, inputs=10, count=3, seed=0, noise=1.0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((2 * rows, inputs)).astype(np.float32)
    scores = x @ rng.standard_normal((inputs, count)) + noise * rng.gumbel(size=(2 * rows, count))
    y = scores.argmax(1)
    return TrainingData(Rows(x[:rows], y[:rows]), Rows(x[rows:], y[rows:]), classes=count)


def regression(rows=200, inputs=6, targets=1, seed=0, scale=1.0):
    """Half of the inputs matter. Their sizes differ, so that penalties can be told apart."""
    rng = np.random.default_rng(seed)
    x = (rng.standard_normal((2 * rows, inputs)) * np.linspace(0.5, 1.5, inputs)).astype(np.float32)
    true = rng.standard_normal((inputs, targets)) * (np.arange(inputs) % 2)[:, None]
    y = (x @ true + 0.5 + 0.3 * rng.standard_normal((2 * rows, targets))).astype(np.float32)
    return TrainingData(Rows(x[:rows], y[:rows]), Rows(x[rows:], y[rows:]), 0, target_scale=scale)


def images(rows=48, side=8, channels=1, count=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(count, size=2 * rows)
    patterns = rng.uniform(0, 155, (count, channels, side, side))
    x = (patterns[y] + rng.uniform(0, 100, (2 * rows, channels, side, side))).astype(np.uint8)
    return TrainingData(
        Rows(x[:rows], y[:rows]),
        Rows(x[rows:], y[rows:]),
        classes=count,
        pixel_mean=(127.0,) * channels,
        pixel_scale=(53.0,) * channels,
    )


def spec(*regularizers, hidden=(16, 16), network=None, seed=0, patience=1000, **training):
    monitor = training.pop("monitor", "calibrated_loss")
    defaults = {"max_epochs": 4, "batch_size": 32, "learning_rate": 0.01, "precision": "fp32"}
    return RunSpec(
        seed=seed,
        network=network or ({"hidden": hidden} if hidden else {"type": "linear"}),
        training=defaults | training,
        early_stopping={"patience": patience, "monitor": monitor},
        regularizers=regularizers,
    )


@dataclass
class Result:
    points: list = field(default_factory=list)
    outcome: RunOutcome | None = None
    tensors: dict | None = None

    def curve(self, name):
        return [getattr(point, name) for point in self.points]

    @property
    def flat(self):
        return torch.cat([tensor.flatten() for tensor in self.tensors.values()])

    @property
    def coefficients(self):
        return self.tensors["layers.0.weight"].numpy()[0]


def train(runs, data, device="cpu", cancelled=lambda: False, **procedure):
    results = [Result() for _ in runs]
    for event in Trainer(
        runs, data, device, cancelled=cancelled, procedure=Procedure(**procedure)
    ).run():
        if isinstance(event, EpochDone):
            results[event.member].points.append(event.point)
        else:
            results[event.member].outcome = event.outcome
            results[event.member].tensors = event.tensors
    return results


def fit(run, data, **options):
    """One run, keeping its last epoch."""
    return train([run], data, stops_early=False, **options)[0]


def initial_tensors(run, data):
    network = Trainer([run], data).pack.network
    return {name: v[0] for name, v in network.layout.views(network.initial(run.seed)).items()}


class PlainMlp(nn.Module):
    """The same network in ordinary torch."""

    def __init__(self, tensors, activation="relu"):
        super().__init__()
        self.activation = getattr(nn.functional, activation)
        scale = tensors.get("input_scale")
        self.input_scale = 1 if scale is None else nn.Parameter(torch.empty_like(scale))
        shapes = [t.shape for name, t in tensors.items() if name.endswith("weight")]
        self.layers = nn.ModuleList(nn.Linear(inputs, outputs) for outputs, inputs in shapes)
        self.load_state_dict(tensors)

    def forward(self, x):
        x = x * self.input_scale
        for layer in self.layers[:-1]:
            x = self.activation(layer(x))
        return self.layers[-1](x)

    @property
    def weights(self):
        return [layer.weight for layer in self.layers]

    @property
    def biases(self):
        return [layer.bias for layer in self.layers]


def plain_loss(outputs, y, **options):
    if y.dtype == torch.int64:
        return nn.functional.cross_entropy(outputs, y, **options)
    return (outputs - y).square().sum(1).mean() / 2


def train_plainly(run, data, make_optimizer, loss=None, before_step=None, after_step=None):
    """An ordinary torch loop from the same start, over the same batches."""
    model = PlainMlp(initial_tensors(run, data), run.network.activation)
    optimizer = make_optimizer(model)
    x, y = torch.from_numpy(data.train.x), torch.from_numpy(data.train.y)
    loss = loss or (lambda model, x, y: plain_loss(model(x), y))
    for epoch in range(run.training.max_epochs):
        order = torch.from_numpy(generator(run.seed, "order", epoch).permutation(len(y)))
        for rows in order.split(run.training.batch_size):
            optimizer.zero_grad()
            loss(model, x[rows], y[rows]).backward()
            if before_step:
                before_step(model)
            optimizer.step()
            if after_step:
                with torch.no_grad():
                    after_step(model)
    return model


def adam(model):
    return torch.optim.Adam(model.parameters(), lr=0.01)


def assert_same_weights(result, model):
    torch.testing.assert_close(result.tensors, dict(model.state_dict()), atol=2e-5, rtol=1e-4)
