"""Convolutional and pretrained networks go through the same trainer and regularizers."""

import json

import numpy as np
import pytest
import torch
import transformers
from scipy.special import softmax
from sklearn.metrics import log_loss

from justright.engine.networks.convolutional import LeNet5, ResNet
from justright.engine.randomness import generator
from justright.engine.trainer import Trainer
from justright.errors import JobFailed
from tests.engine.helpers import fit, images, initial_tensors, spec, train
from tests.engine.test_every_regularizer import KINDS, every_device

DATA = images(rows=33, side=12, channels=3)
NETWORKS = {"lenet5": {"type": "lenet5"}, "resnet": {"type": "resnet", "width": 4}}
every_network = pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)


def standardized(rows):
    return (torch.from_numpy(rows.x).float() - 127) / 53


def plain_module(run, tensors):
    module = (
        LeNet5(run.network, 3, 3)
        if run.network.type == "lenet5"
        else ResNet(run.network, (3, 12, 12), 3)
    )
    assert not module.load_state_dict(tensors, strict=False).unexpected_keys
    return module


def no_dropout(layer, units):
    return units


def test_lenet5_has_its_431k_weights():
    run = spec(network={"type": "lenet5"}, max_epochs=1)
    assert fit(run, images(side=28, count=10)).outcome.parameters == 431_080


@every_network
@every_device
def test_a_cnn_equals_a_plain_torch_loop(network, device):
    run = spec(network=network, optimizer="sgd", momentum=0.9, batch_size=11, max_epochs=2)
    module = plain_module(run, initial_tensors(run, DATA))
    optimizer = torch.optim.SGD(module.parameters(), lr=0.01, momentum=0.9)
    x, y = standardized(DATA.train), torch.from_numpy(DATA.train.y)
    for epoch in range(2):
        for rows in generator(0, "order", epoch).permutation(33).reshape(3, 11):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(module(x[rows], no_dropout), y[rows]).backward()
            optimizer.step()
    for name, tensor in fit(run, DATA, device=device).tensors.items():
        expected = module.state_dict()[name]
        if "running" in name:  # without the start, which is 0 for a mean and 1 for a variance
            expected = (expected - 0.9**6 * name.endswith("var")) / (1 - 0.9**6)
        torch.testing.assert_close(tensor, expected, atol=1e-4, rtol=1e-3)


@every_network
@every_device
def test_a_cnn_takes_every_regularizer_and_its_kept_weights_give_its_scores(network, device):
    run = spec(*(kind() for kind in KINDS), network=network, max_epochs=3, precision="auto")
    (result,), (again,) = (train([run], DATA, device=device) for _ in range(2))
    assert result.curve("val_loss") == again.curve("val_loss")
    with torch.no_grad():
        logits = plain_module(run, result.tensors).eval()(standardized(DATA.validation), no_dropout)
    loss = log_loss(DATA.validation.y, softmax(logits.double().numpy(), axis=1))
    assert result.outcome.best.val_loss == pytest.approx(loss, 1e-4)


@every_network
def test_cnn_members_stay_independent(network):
    runs = [
        spec({"type": "dropout", "rate": rate}, network=network, seed=seed, max_epochs=epochs)
        for rate, seed, epochs in [(0.1, 0, 1), (0.5, 1, 2)]
    ]
    for run, member in zip(runs, train(runs, DATA), strict=True):
        torch.testing.assert_close(member.flat, train([run], DATA)[0].flat, atol=1e-4, rtol=0)


@pytest.mark.parametrize("side", [1, 5, 70])
@every_network
def test_images_of_any_size_train(network, side):
    assert np.isfinite(
        fit(spec(network=network, max_epochs=1), images(33, side)).points[0].val_loss
    )


def save_backbone(folder, family):
    """A tiny backbone with random weights, in the form that the hub gives."""
    if family == "resnet":
        config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])
    else:
        kind = {"dinov2": transformers.Dinov2Config, "vit": transformers.ViTConfig}[family]
        config = kind(hidden_size=8, num_hidden_layers=1, num_attention_heads=2, image_size=64)
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    settings = {"image_mean": [0.5, 0.4, 0.3], "image_std": [0.2, 0.3, 0.4]}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return model, {"type": "pretrained", "backbone": str(folder), "image_size": 32}


@pytest.mark.parametrize("family", ["resnet", "dinov2", "vit"])
@every_device
def test_fine_tuning_starts_from_the_backbone_and_moves_it_at_its_own_rate(
    tmp_path, family, device
):
    model, network = save_backbone(tmp_path, family)
    run = spec(network=network | {"backbone_rate": 0.1}, max_epochs=1, batch_size=64)
    data = images(rows=20, side=16)  # grey, and one step of Adam
    start, result = initial_tensors(run, data), fit(run, data, device=device)
    for name, value in model.named_parameters():
        assert torch.equal(start[f"backbone.{name}"], value)
    moved = {name: (result.tensors[name] - start[name]).abs().max().item() for name in start}
    head = [moved.pop("head.weight"), moved.pop("head.bias")]
    assert head == pytest.approx([0.01, 0.01], 1e-2)
    assert max(moved.values()) == pytest.approx(0.001, 1e-2)


def test_the_backbone_gets_the_pixels_that_it_was_trained_on(tmp_path):
    model, network = save_backbone(tmp_path, "resnet")
    data = images(rows=4, side=32, channels=3)
    pack = Trainer([spec(network=network)], data).pack
    x = torch.from_numpy(data.train.x)
    mean, deviation = torch.tensor([[0.5, 0.4, 0.3], [0.2, 0.3, 0.4]]).view(2, 3, 1, 1)
    features = model((x / 255 - mean) / deviation).pooler_output.flatten(1)
    start = initial_tensors(spec(network=network), data)
    outputs = pack.network.predict(pack.parameters("current"), pack.feed.standardize(x))
    torch.testing.assert_close(outputs[0].T, features @ start["head.weight"].T + start["head.bias"])


def test_shrink_to_init_holds_the_backbone_and_gives_the_head_plain_l2(tmp_path):
    _, network = save_backbone(tmp_path, "dinov2")
    shrink = {"type": "shrink_to_init", "strength": 33 * 50}
    run = spec(shrink, network=network | {"backbone_rate": 1}, optimizer="sgd", max_epochs=10)
    start, result = initial_tensors(run, DATA), fit(run, DATA)
    assert result.tensors["head.weight"].norm() < 0.1 * start["head.weight"].norm()
    name = "backbone.embeddings.position_embeddings"
    assert (result.tensors[name] - start[name]).norm() < 0.1 * start[name].norm()


def test_a_backbone_takes_every_regularizer(tmp_path):
    _, network = save_backbone(tmp_path, "resnet")
    chosen = [kind(every=2) if kind().type == "l2" else kind() for kind in KINDS]
    result = fit(spec(*chosen, network=network, optimizer="sgd", max_epochs=3), DATA)
    assert result.outcome.stop_reason == "epoch_limit"
    assert result.points[-1].weight_norm < result.points[0].weight_norm


def test_max_norm_caps_the_head_and_spares_the_backbone(tmp_path):
    _, network = save_backbone(tmp_path, "resnet")
    run = spec({"type": "max_norm", "limit": 0.1}, network=network | {"backbone_rate": 0})
    start, result = initial_tensors(run, DATA), fit(run, DATA)
    assert result.tensors["head.weight"].norm(dim=1).max() < 0.10001
    assert all(
        torch.equal(result.tensors[name], start[name]) for name in start if "head" not in name
    )


def test_pickled_weights_are_refused(tmp_path):
    model, network = save_backbone(tmp_path, "resnet")
    (tmp_path / "model.safetensors").unlink()
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(JobFailed, match="needs safetensors"):
        fit(spec(network=network), DATA)


def test_a_backbones_own_code_is_never_run(tmp_path):
    _, network = save_backbone(tmp_path, "resnet")
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(JobFailed, match="no code of its own"):
        fit(spec(network=network), DATA)
    assert not (tmp_path / "ran").exists()
