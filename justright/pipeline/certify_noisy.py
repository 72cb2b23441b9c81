"""Train the noisy network of a shrinkage or PAC-Bayes bound."""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil, log, prod

import numpy as np
import torch

from justright.analysis.bounds import kl_inverse, maurer_cost
from justright.certificates import METHOD_TITLES
from justright.certify import gaussian
from justright.certify.certificate import Claim
from justright.certify.gaussian import Tensors
from justright.data.arrays import Rows, TrainingData
from justright.engine.networks.base import Network
from justright.engine.networks.posterior import GAIN, GaussianPosterior, Objective, Prior
from justright.engine.procedure import Procedure
from justright.errors import JobFailed
from justright.pipeline.finishing import FinishedRun
from justright.pipeline.stages import Stages
from justright.serving.bundle import DEVIATION
from justright.spec.networks import Pretrained
from justright.spec.runs import RunSpec

_OTHER_COSTS = 12  # nats, roughly. Training needs no more than that.
_FIRST_SIGMA = {"learnt": 0.003, "data_free": 0.03}
_FARTHEST = 50  # standard deviations. The trainer would take a wilder target for divergence


@dataclass(frozen=True)
class Noisy:
    run: FinishedRun
    tensors: Tensors  # the whole network's, with deviations for the noisy ones
    prior_means: Tensors  # of the noisy ones
    sigmas: list[float]


def noisy_layers(network: Network, run: RunSpec, is_data_free: bool) -> list[str]:
    """Layers that a prior has learnt may stay as they are. For convolutions that saves much."""
    if isinstance(run.network, Pretrained):
        return ["head"]
    shapes = network.layout.weights
    return [gaussian.layer_of(name) for name in shapes if is_data_free or len(shapes[name]) == 2]


def random_prior(network: Network, run: RunSpec) -> Tensors:
    """Only a pretrained backbone keeps the engine's start: the rest must need no torch to check."""
    start = network.layout.views(network.initial(run.seed))
    tensors = {name: view[0].numpy() for name, view in start.items()}
    layers = noisy_layers(network, run, is_data_free=True)
    names = [f"{layer}.{part}" for layer in layers for part in ("weight", "bias")]
    return tensors | gaussian.random_means({name: tensors[name].shape for name in names}, run.seed)


def train_noisy(
    stages: Stages,
    claim: Claim,
    run: RunSpec,
    data: TrainingData,
    layers: list[str],
    prior_tensors: Tensors,
    clip: float | None,
) -> Noisy:
    """`data.train` holds the bound's rows, and `clip` is in the target's units."""
    spec, units = claim.spec, len(data.train.y)
    if clip:
        data = replace(data, train=Rows(data.train.x, data.train.y.clip(-_FARTHEST, _FARTHEST)))
    # Each σ costs some nats, which only a data-free prior's large KL wins back.
    count = len(layers) if spec.is_data_free and claim.method == "pac_bayes" else 1
    prior = Prior(
        tensors={
            name: torch.tensor(each, device=stages.machine.device)
            for name, each in prior_tensors.items()
        },
        layers=layers,
        sigmas=[_FIRST_SIGMA[spec.prior]] * count,
        limits=(gaussian.SIGMAS[0], gaussian.SIGMAS[-1]),
    )
    steps = run.training.max_epochs * ceil(units / run.training.batch_size)
    objective = Objective(
        price=partial(_price_of_a_nat, units),
        clip=clip and clip / data.target_scale,
        steps_to_settle=steps / 2 if spec.is_data_free else 1,
        trains_spread=claim.method == "pac_bayes",
        seed=run.seed,
    )
    wrap = partial(GaussianPosterior, run.network, prior, objective)
    label = f"{METHOD_TITLES[claim.method]}: noisy weights, on the bound's rows"
    [trained] = stages.train({label: run}, data, Procedure(stops_early=False, reparameterize=wrap))
    return _as_weights(usable(trained), prior, prior_tensors)


def usable(run: FinishedRun) -> FinishedRun:
    if not run.is_usable:
        raise JobFailed(
            "Training diverged in its first epoch, so there is no model to certify. "
            f"Lower the learning rate from {run.spec.training.learning_rate:g}."
        )
    return run


def _price_of_a_nat(units: int, error: float, kl: float) -> float:
    """The slope of the bound in KL(Q‖P), over its slope in the error."""
    error = min(max(error, 1 / units), 0.9)
    bound = min(kl_inverse(error, (kl + maurer_cost(units) + _OTHER_COSTS) / units), 0.999)
    return 1 / (units * log(bound * (1 - error) / (error * (1 - bound))))


def _as_weights(run: FinishedRun, prior: Prior, prior_tensors: Tensors) -> Noisy:
    """σ moves to the grid. The means stay where they are, and the noise follows σ."""
    stored = run.tensors()
    shift, spread, log_sigma = (stored[name] * GAIN for name in ("shift", "spread", "log_sigma"))
    trained = np.exp(log_sigma).clip(*prior.limits).tolist()
    sigmas = [gaussian.nearest_sigma(each) for each in trained]
    before, after = (gaussian.sigma_of_each(list(prior.shapes), each) for each in (trained, sigmas))
    tensors, start = dict(prior_tensors), 0
    for name, shape in prior.shapes.items():
        part = slice(start, start := start + prod(shape))
        tensors[name] = prior_tensors[name] + before[name] * shift[part].reshape(shape)
        tensors[name + DEVIATION] = after[name] * np.exp(spread[part]).reshape(shape)
    return Noisy(run, tensors, {name: prior_tensors[name] for name in prior.shapes}, sigmas)
