"""A noisy model is the Gaussian over weights that its bound covers."""

import numpy as np
import pytest
import safetensors.numpy
import torch
from torch.distributions import Normal, kl_divergence
from torch.func import functional_call

from justright.certify.gaussian import held_tensors, layer_of, noisy_names, random_means
from justright.engine.networks.convolutional import LeNet5
from justright.engine.networks.modules import keep_all
from justright.serving import bundle
from justright.serving.bundle import DEVIATION
from justright.serving.noise import stream_noise
from justright.serving.session import open_session
from justright.spec import networks
from tests.certify.helpers import QUICK, certified, dataset, pictures
from tests.models.helpers import ROW, shops

LENET = networks.LeNet5(filters=(2, 3), units=4)
SHORT = {"max_epochs": 4, "batch_size": 64, "learning_rate": 0.01}


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return dataset(tmp_path_factory.mktemp("images"), pictures(150, side=28))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return dataset(tmp_path_factory.mktemp("table"), shops().select(*ROW, "label"), target="label")


@pytest.fixture(scope="module")
def convolutional(images):
    return certified(images, method="pac_bayes", prior="data_free", network=LENET, training=SHORT)


@pytest.fixture(scope="module")
def shrunk(table):
    return certified(table, method="shrinkage", prior="data_free", **QUICK)


def test_each_row_meets_whole_weights_drawn_from_the_posterior(convolutional):
    draws, image = 1500, pictures(1, side=28, seed=5)["x"][None]
    held = held_tensors(convolutional.files[bundle.ONNX_FILE])
    tensors = {name: torch.tensor(each) for name, each in held.items()}
    torch.manual_seed(0)
    drawn = {
        name: Normal(tensors[name], tensors[name + DEVIATION]).sample([draws])
        for name in noisy_names(held)
    }
    scaling, module = convolutional.predictor.preprocessing, LeNet5(LENET, 1, 2)
    x = (torch.tensor(image).float() - scaling.pixel_mean[0]) / scaling.pixel_scale[0]
    logits = torch.cat(
        [
            functional_call(module, {name: each[i] for name, each in drawn.items()}, (x, keep_all))
            for i in range(draws)
        ]
    )
    expected = (logits[:, 1] - logits[:, 0]).double().numpy()

    logs = np.log(convolutional.outputs(image.repeat(draws, axis=0), noise=stream_noise(0)))
    found = (logs[:, 1] - logs[:, 0]) * convolutional.predictor.info.calibration.temperature

    assert len(drawn) == 8
    assert found.std() == pytest.approx(expected.std(), rel=0.08)
    assert found.mean() == pytest.approx(expected.mean(), abs=0.1 * expected.std())


def test_the_divergence_counts_every_weight_and_bias(convolutional):
    held, certificate = (
        held_tensors(convolutional.files[bundle.ONNX_FILE]),
        convolutional.certificate,
    )
    names = [name for name in held if not name.endswith(DEVIATION)]
    layers = ["conv1", "conv2", "hidden", "head"]
    ordered = {f"{a}.{b}": held[f"{a}.{b}"].shape for a in layers for b in ("weight", "bias")}
    means, sigmas = (
        random_means(ordered, 0),
        dict(zip(layers, certificate.prior_sigmas, strict=True)),
    )

    def divergence(name):
        parts = (held[name], held[name + DEVIATION], means[name], sigmas[layer_of(name)])
        q_mean, q_deviation, *prior = (torch.tensor(each, dtype=torch.float64) for each in parts)
        return float(kl_divergence(Normal(q_mean, q_deviation), Normal(*prior)).sum())

    assert certificate.evidence.kl == pytest.approx(sum(map(divergence, names)))
    assert convolutional.verify().verified


def test_shrinkage_pays_the_squared_distance_over_twice_the_variance(shrunk):
    held, [sigma] = held_tensors(shrunk.files[bundle.ONNX_FILE]), shrunk.certificate.prior_sigmas
    start = random_means({name: held[name].shape for name in noisy_names(held)}, seed=0)

    distance = sum(np.square(held[name] - start[name]).sum() for name in start)

    assert all(np.allclose(held[name + DEVIATION], sigma) for name in start)
    assert shrunk.result.evidence.kl == pytest.approx(distance / (2 * sigma**2), rel=1e-5)
    assert shrunk.result.training_error < 0.4 < shrunk.result.evidence.guessing_error


def test_what_a_learnt_prior_leaves_without_noise_stays_as_it_was(images):
    settings = {"network": {"type": "resnet", "width": 2, "image_size": 8}, "training": SHORT}
    learnt, noisy = (certified(images, method=m, **settings) for m in ("hold_out", "pac_bayes"))
    before, after = (held_tensors(each.files[bundle.ONNX_FILE]) for each in (learnt, noisy))
    means = safetensors.numpy.load(noisy.files[bundle.PRIOR_FILE])

    moved = {name for name in before if (before[name] != after[name]).any()}

    assert any("running_var" in name for name in before)
    assert moved == set(means) == set(noisy_names(after)) == {"head.weight", "head.bias"}
    assert all((means[name] == before[name]).all() for name in means)
    assert noisy.predictor.info.parameters == learnt.predictor.info.parameters


def test_the_onnx_file_does_not_run_without_noise(shrunk):
    session = open_session(shrunk.files[bundle.ONNX_FILE])
    x = np.zeros((1, *shrunk.predictor.info.input_shape), np.float32)

    with pytest.raises(ValueError, match="weight_noise"):
        session.run(None, {"x": x})


def test_predictions_are_fresh_or_else_keyed_by_the_seed_and_the_row(shrunk):
    predict, others = shrunk.predictor.predict, shops(9).select(*ROW).to_dicts()

    twice = predict([ROW, ROW]).outputs
    assert (twice[0] != twice[1]).any() and (twice != predict([ROW, ROW]).outputs).any()
    alone, among = predict([ROW], samples=3, seed=1), predict([*others, ROW], samples=3, seed=1)
    np.testing.assert_allclose(alone.outputs[0], among.outputs[-1], rtol=1e-4)
    np.testing.assert_allclose(alone.samples[0], among.samples[-1], rtol=1e-4)
    assert alone.samples[0].std(axis=0).min() > 0
    assert not np.allclose(alone.outputs, predict([ROW], seed=2).outputs)
