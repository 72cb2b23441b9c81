"""The hooks that prune, share values and penalize entropy, and the tidying that follows them."""

from functools import partial

import numpy as np
import pytest
import torch
from sklearn.cluster import KMeans

from justright.compress.tidying import drop_dead_units, drop_unread_ramps, on_grid
from justright.data.arrays import Rows
from justright.engine.compression.pruning import GradualPruning
from justright.engine.compression.quantizing import EntropyPenalty
from justright.engine.compression.sharing import SharedValues, k_means
from justright.engine.evaluation import predict
from justright.engine.procedure import Procedure
from justright.engine.trainer import Trainer
from tests.engine.helpers import DEVICES, classes, fit, images, initial_tensors, regression, spec

DATA = classes(noise=0.1)
RUN = spec(max_epochs=10, schedule="cosine")


def weights_of(tensors):
    return torch.cat([each.flatten() for each in tensors.values() if each.ndim > 1])


@pytest.fixture(scope="module")
def pruned():
    dense = fit(RUN, DATA).tensors
    return fit(RUN, DATA, initial=dense, hooks=[partial(GradualPruning, keep=150)]).tensors


@pytest.mark.parametrize("device", DEVICES)
def test_pruning_ends_at_the_count_gradually_and_revives_nothing(pruned, device):
    hooks = [partial(GradualPruning, keep=40)]
    result = fit(RUN, DATA, initial=pruned, hooks=hooks, device=device)
    before, after = weights_of(pruned) != 0, weights_of(result.tensors) != 0
    assert (before.sum(), after.sum(), (after & ~before).sum()) == (150, 40, 0)
    shares = result.curve("zero_share")
    assert shares == sorted(shares)
    assert len(set(shares)) > 4


def test_pruning_keeps_the_inputs_that_matter():
    data, run = regression(rows=1000), spec(hidden=(), max_epochs=10, learning_rate=0.03)
    start = fit(run, data).tensors
    result = fit(run, data, initial=start, hooks=[partial(GradualPruning, keep=3)])
    assert np.flatnonzero(result.coefficients).tolist() == [1, 3, 5]


def test_k_means_finds_the_clusters_of_scikit_learn():
    values = torch.randn(300, generator=torch.Generator().manual_seed(0)).double()
    starts = np.linspace(values.min().item(), values.max().item(), 4)[:, None]
    reference = KMeans(4, init=starts, n_init=1, tol=0).fit(values[:, None])
    assert k_means(values.float(), 4).tolist() == reference.labels_.tolist()


@pytest.mark.parametrize("device", DEVICES)
def test_shared_values_move_while_the_codes_stay(pruned, device):
    hooks = [partial(SharedValues, values=4)]
    still, moved = (
        fit(spec(learning_rate=rate), DATA, initial=pruned, hooks=hooks, device=device)
        for rate in (1e-12, 0.003)
    )
    assert moved.points[-1].train_loss < still.points[-1].train_loss
    for name in ("layers.0.weight", "layers.1.weight"):
        before, after = still.tensors[name].flatten(), moved.tensors[name].flatten()
        assert ((before == 0) == (pruned[name].flatten() == 0)).all()
        assert len(set(zip(before.tolist(), after.tolist(), strict=True))) <= 5
        assert not torch.equal(before, after)


def test_a_centroids_gradient_is_the_sum_of_its_members():
    data = regression()
    start = {
        "layers.0.weight": torch.tensor([[1.0, 1, 0, -2, -2, 1]]),
        "layers.0.bias": torch.zeros(1),
    }
    run = spec(hidden=(), max_epochs=1, batch_size=200, optimizer="sgd", learning_rate=0.1)
    procedure = Procedure(initial=start, hooks=[partial(SharedValues, values=2)])
    list((trainer := Trainer([run], data, procedure=procedure)).run())

    centroids, x = torch.tensor([0.0, 1, -2], requires_grad=True), torch.from_numpy(data.train.x)
    codes = torch.tensor([1, 1, 0, 2, 2, 1])
    ((x @ centroids[codes] - torch.from_numpy(data.train.y[:, 0])).square().mean() / 2).backward()
    expected = (centroids - 0.1 * centroids.grad)[codes] * (codes > 0)
    torch.testing.assert_close(trainer.pack.parameters("current").weights[0], expected)


@pytest.mark.parametrize("device", DEVICES)
def test_the_entropy_penalty_shortens_the_code_of_weights_on_a_grid(pruned, device):
    def bits(nats_per_bit):
        hooks = [partial(EntropyPenalty, coarseness=0.5, nats_per_bit=nats_per_bit)]
        layer = fit(RUN, DATA, initial=pruned, hooks=hooks, device=device).tensors[
            "layers.0.weight"
        ]
        assert not layer[pruned["layers.0.weight"] == 0].any()
        values, counts = layer.unique(return_counts=True)
        levels = values / values.diff().min()
        assert torch.equal(levels, levels.round())
        return -(counts * (counts / counts.sum()).log2()).sum()

    assert bits(2e-3) < 0.8 * bits(0)


def test_a_student_learns_what_it_is_taught_and_is_scored_on_the_labels():
    wrong = np.eye(3, dtype=np.float32)[(DATA.train.y + 1) % 3]
    assert fit(RUN, DATA).points[-1].train_error < 0.1
    assert fit(RUN, DATA, teaching=Rows(DATA.train.x, wrong)).points[-1].train_error > 0.9


@pytest.mark.parametrize(
    ("network", "data"),
    [
        ({"hidden": [8, 8]}, DATA),
        ({"hidden": [8, 8], "activation": "silu"}, DATA),
        ({"type": "lenet5", "filters": [4, 4], "units": 8}, images()),
    ],
)
def test_dropping_dead_units_changes_no_output(network, data):
    def outputs(tensors):
        initial = {name: torch.from_numpy(each) for name, each in tensors.items()}
        pack = Trainer([run], data, procedure=Procedure(initial=initial)).pack
        return predict(pack, pack.parameters("current"), pack.feed.validation.x, lambda: None)

    run = spec(network=network)
    tensors = {name: each.numpy() for name, each in initial_tensors(run, data).items()}
    first, second = [name for name in tensors if name.endswith("weight")][:2]
    tensors[first][0], tensors[first.replace("weight", "bias")][0] = 0, 0.7  # reads nothing
    tensors[second][:, 1] = 0  # nothing reads it
    tidy = drop_dead_units(run.network, tensors)
    assert not tidy[first][:2].any()
    assert not tidy[second][:, :2].any()
    torch.testing.assert_close(outputs(tidy), outputs(tensors))


def test_only_ramps_that_a_weight_reads_are_kept():
    tensors = {"layers.0.weight": np.array([[0, 1, 0, 2, 0]]), "ramps.column": np.array([0, 1, 1])}
    kept = drop_unread_ramps(tensors)
    assert (kept["layers.0.weight"].tolist(), kept["ramps.column"].tolist()) == ([[0, 1, 2]], [1])


def test_rounding_leaves_a_small_variance_positive():
    tensors = {"norm.running_var": np.array([1e-4, 3, 50], np.float32)}
    rounded = on_grid(tensors, list(tensors), 1 / 8)["norm.running_var"]
    np.testing.assert_allclose(rounded, tensors["norm.running_var"], rtol=1 / 16)
