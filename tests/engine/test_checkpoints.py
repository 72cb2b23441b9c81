"""A pack that goes on from a checkpoint ends as if it had never stopped."""

from itertools import count

import pytest
import torch

from justright.curve import EpochDone
from justright.engine.checkpoint import Checkpoint, Checkpoints
from justright.engine.trainer import Trainer
from justright.spec.regularizers import L1, L2
from tests.engine.helpers import DEVICES, classes, images, spec
from tests.engine.test_every_regularizer import every_kind, every_optimizer


class InMemory(Checkpoints):
    def __init__(self, start=None, every=0):
        self.start, self.every, self.saved, self.asked = start, every, [], count(1)

    def latest(self):
        return self.start

    def is_due(self):
        return self.every and next(self.asked) % self.every == 0

    def save(self, checkpoint):
        self.saved.append(checkpoint.to_bytes())


def course(runs, data, checkpoints, device="cpu", **options):
    """Each point but for its time, and each member's ending."""
    points, ends = {}, {}
    for event in Trainer(runs, data, device, checkpoints=checkpoints, **options).run():
        if isinstance(event, EpochDone):
            points[event.member, event.point.epoch] = event.point.model_dump(exclude={"seconds"})
        else:
            ends[event.member] = event
    return points, ends


def assert_goes_on_alike(runs, data, unbroken, content, device="cpu"):
    start = Checkpoint.from_bytes(content)
    left, done = {member.index for member in start.progress.members}, start.progress.epochs_done
    points, ends = course(runs, data, InMemory(start), device)
    assert points == {key: point for key, point in unbroken[0].items() if key[1] > done}
    assert set(ends) == left
    for member, end in ends.items():
        expected = unbroken[1][member]
        assert end.outcome.best.epoch == expected.outcome.best.epoch
        torch.testing.assert_close(end.tensors, expected.tensors, rtol=0, atol=0)
        assert torch.equal(end.outputs, expected.outputs)


def check_checkpoints(runs, data, every, device="cpu"):
    unbroken = course(runs, data, checkpoints := InMemory(every=every), device)
    assert len(checkpoints.saved) > 1
    for content in checkpoints.saved:
        assert_goes_on_alike(runs, data, unbroken, content, device)
    return unbroken


@every_kind
@every_optimizer
def test_with_every_regularizer_as_members_leave(kind, options):
    common = {"batch_size": 20, "precision": "auto", "schedule": "cosine", **options}
    runs = [spec(kind(), max_epochs=3, **common), spec(kind(), max_epochs=6, seed=1, **common)]
    check_checkpoints(runs, images(), every=5)


@pytest.mark.parametrize(
    "run",
    [
        spec(optimizer="muon", score_every=3),
        spec(L2(every=4, strength=10), L1(), optimizer="sgd"),
        spec(network={"type": "resnet", "width": 2}),
    ],
    ids=["muon", "periodic", "resnet"],
)
def test_with_other_optimizers_and_networks(run):
    check_checkpoints([run], images(), every=3)


@pytest.mark.parametrize("device", DEVICES)
def test_patience_that_is_partly_used_stays_used(device):
    runs = [spec(max_epochs=60, patience=3, learning_rate=0.05, monitor="loss")]
    _, ends = check_checkpoints(runs, classes(rows=64), every=2, device=device)
    assert ends[0].outcome.stop_reason == "patience"


@pytest.mark.parametrize("polls", range(2, 9))
def test_a_cancel_in_training_or_in_scoring_saves_a_checkpoint(polls):
    runs, data, asked = [spec(L2(every=3), optimizer="sgd")], classes(rows=64), count()
    _, ends = course(runs, data, stopped := InMemory(), cancelled=lambda: next(asked) >= polls)
    assert ends[0].outcome.stop_reason == "cancelled"
    assert_goes_on_alike(runs, data, course(runs, data, InMemory()), *stopped.saved)


def test_part_of_a_pack_goes_on_from_the_whole_packs_checkpoint():
    runs, data = [spec(seed=seed) for seed in range(3)], classes()
    _, whole = course(runs, data, checkpoints := InMemory(every=10))
    start = Checkpoint.from_bytes(checkpoints.saved[0]).only({2: 0})
    _, part = course(runs[2:], data, InMemory(start))
    torch.testing.assert_close(part[0].tensors, whole[2].tensors)
