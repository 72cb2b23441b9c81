"""A job that makes no sense, or cannot fit, is refused before it is queued, with the reason."""

import pytest
from pydantic import ValidationError

from justright.data.info import DatasetInfo, Splits
from justright.errors import InvalidInput
from justright.pipeline.footprint import footprint
from justright.pipeline.plan import plan_job
from justright.spec.jobs import TrainJob
from tests.engine.helpers import fit, images, spec

GB = 10**9


def dataset(shape=(10,), classes=("a", "b", "c")):
    return DatasetInfo.model_construct(
        name="data",
        columns=[],
        task="classification" if classes else "regression",
        targets=["y"],
        classes=list(classes),
        splits=Splits(train=1000, validation=200, test=200),
        input_shape=list(shape),
    )


def plan(info, backbones=(), **fields):
    return plan_job(TrainJob(dataset_id="d", **fields), info, 16 * GB, backbones)


@pytest.mark.parametrize(
    ("info", "fields", "reason"),
    [
        (dataset(), {"regularizers": [{"type": "augment"}]}, "data is a table"),
        (dataset(), {"network": {"type": "lenet5"}}, "is for images"),
        (dataset((1, 8, 8)), {"inputs": {"bins": 8}}, "holds images"),
        (dataset(classes=()), {"regularizers": [{"type": "label_smoothing"}]}, "is a regression"),
        (dataset(), {"network": {"hidden": [100_000, 100_000]}}, "too large for memory"),
        (dataset((3, 32, 32)), {"network": {"type": "resnet", "width": 4096}}, "too large"),
        (dataset((3, 32, 32)), {"network": {"type": "pretrained"}}, "JUSTRIGHT_BACKBONES"),
    ],
)
def test_a_job_that_does_not_suit_its_dataset_or_the_server_is_refused(info, fields, reason):
    with pytest.raises(InvalidInput, match=reason):
        plan(info, **fields)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"training": {"batch_scaling": True}}, "plain SGD only"),
        ({"training": {"batch_scaling": True, "optimizer": "sgd", "momentum": 0.9}}, "plain SGD"),
        ({"training": {"momentum": 0.9}}, "momentum is for SGD"),
        ({"training": {"warmup_epochs": 100}}, "less than max_epochs"),
        ({"training": {"optimizer": "muon"}, "network": {"type": "linear"}}, "an MLP's hidden"),
        ({"training": {"optimizer": "muon"}, "regularizers": [{"type": "l1"}]}, "muon lacks"),
        ({"regularizers": [{"type": "weight_decay", "strength": 1000}]}, "erase the weights"),
        ({"regularizers": [{"type": "l2", "every": 4}]}, "only under SGD"),
        ({"regularizers": [{"type": "l1"}, {"type": "l1"}]}, "listed twice"),
        (
            {"regularizers": [{"type": "dense_sparse_dense"}], "training": {"max_epochs": 2}},
            "three phases",
        ),
    ],
)
def test_settings_that_contradict_each_other_are_refused(fields, reason):
    with pytest.raises(ValidationError, match=reason):
        TrainJob(dataset_id="d", **fields)


def test_an_allowed_backbone_is_planned_as_one_pack_of_one():
    network = {"type": "pretrained", "backbone": "/models/ours"}
    [[run]] = plan(dataset((3, 64, 64)), ["/models/ours"], network=network, seed=3)
    assert (run.network.backbone, run.seed) == ("/models/ours", 3)


@pytest.mark.parametrize("kind", ["linear", "mlp", "lenet5", "resnet"])
def test_the_estimate_of_parameters_is_close_to_the_engines_count(kind):
    run = spec(network={"type": kind}, max_epochs=1)
    counted = fit(run, images(rows=4, channels=3)).outcome.parameters
    assert footprint(run, dataset((3, 8, 8))).parameters == pytest.approx(counted, rel=0.05)
