"""From a study's spec to its packs."""

from itertools import groupby

import pytest
from pydantic import ValidationError

from justright.data.info import Splits
from justright.errors import InvalidInput
from justright.pipeline.plan import plan_job
from justright.spec.labels import BASELINE_LABEL, baseline_of, label_of, setting_of
from justright.spec.study import StudyJob
from tests.service.helpers import DATASET

LARGE = DATASET.model_copy(update={"splits": Splits(train=35_000, validation=7500, test=7500)})
IMAGES = LARGE.model_copy(update={"input_shape": [1, 28, 28]})
REGRESSION = DATASET.model_copy(update={"task": "regression", "classes": []})


def packs_of(dataset=DATASET, memory=10**10, **fields):
    return plan_job(StudyJob(dataset_id="d", **fields), dataset, memory)


def labels_of(dataset=DATASET, **fields):
    baseline = baseline_of(StudyJob(dataset_id="d", **fields))
    packs = packs_of(dataset, **{"seeds": 1, **fields})
    return [label_of(setting_of(run, baseline)) for pack in packs for run in pack]


def test_a_grid_holds_the_baseline_once_and_merges_equal_settings():
    assert labels_of(vary={"dropout.rate": [0, 0.3, 0.30], "l2.strength": [0, 10]}) == [
        BASELINE_LABEL,
        "L2 10",
        "Dropout 0.3",
        "Dropout 0.3 + L2 10",
    ]


def test_the_baseline_drops_the_listed_regularizers_and_the_settings_keep_them():
    labels = labels_of(regularizers=[{"type": "l2"}], vary={"network.hidden": [[64], 32]})
    assert labels == [BASELINE_LABEL, "L2 5 + Hidden 64", "L2 5 + Hidden 32-32"]


def test_another_network_gets_its_own_fields_and_usual_rate():
    labels = labels_of(vary={"network.type": ["mlp", "linear"]})
    assert labels == [BASELINE_LABEL, "Network linear + Learning rate 0.01"]


def test_draws_repeat_and_stay_in_their_ranges():
    vary = {
        "l2.strength": {"low": 0.1, "high": 100, "log": True},
        "training.batch_size": {"low": 16, "high": 17},
    }
    packs = packs_of(vary=vary, draws=60, seeds=1)
    drawn = [run for pack in packs for run in pack if run.regularizers]
    strengths = sorted(run.regularizers[0].strength for run in drawn)
    assert packs == packs_of(vary=vary, draws=60, seeds=1)
    assert 0.1 <= strengths[0] < 1 < strengths[len(drawn) // 2] < 10 < strengths[-1] <= 100
    assert {run.training.batch_size for run in drawn} == {16, 17}


def test_every_setting_gets_every_seed_on_every_fold():
    packs = packs_of(vary={"dropout.rate": [0.1]}, seed=7, seeds=2, folds=3)
    assert [[(run.rows.fold, run.seed) for run in pack] for pack in packs] == [
        [(fold, 7), (fold, 7), (fold, 8), (fold, 8)] for fold in range(3)
    ]


def test_equal_learning_rates_are_adjacent():
    [pack] = packs_of(vary={"training.learning_rate": [0.01, 0.001, 0.1]})
    assert len(list(groupby(run.training.learning_rate for run in pack))) == 3


@pytest.mark.parametrize(
    ("dataset", "network", "size"),
    [
        (DATASET, {"hidden": [128, 128]}, 16),
        (DATASET, {"hidden": [512]}, 4),
        (IMAGES, {"type": "lenet5"}, 1),
    ],
)
def test_wider_networks_get_smaller_packs(dataset, network, size):
    packs = packs_of(dataset, network=network, vary={"l2.strength": [1, 2, 3]}, seeds=8)
    assert {len(pack) for pack in packs} == {size}


def test_a_pack_shrinks_to_fit_a_small_worker():
    assert max(map(len, packs_of(memory=505_000_000))) < max(map(len, packs_of()))


@pytest.mark.parametrize("dataset", [DATASET, REGRESSION, LARGE, IMAGES])
def test_the_default_study_suits_its_dataset(dataset):
    labels = labels_of(dataset)
    assert labels.count(BASELINE_LABEL) == 1
    assert not any("+" in label for label in labels)
    assert any(label.startswith("Augment") for label in labels) == dataset.is_images
    assert sum(map(len, packs_of(dataset))) <= (64 if dataset.splits.train < 1000 else 16)


@pytest.mark.parametrize("optimizer", ["sgd", "muon"])
def test_the_default_study_takes_any_optimizer(optimizer):
    assert "Dropout 0.3" in labels_of(training={"optimizer": optimizer})


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"vary": {"dropuot.rate": [0]}}, "Did you mean 'dropout.rate'"),
        ({"vary": {"learning_rate": [1]}}, "Did you mean 'training.learning_rate'"),
        ({"vary": {"seed": [1, 2]}}, "Use seeds"),
        ({"vary": {"dropout.rate": []}}, "at least 1 item"),
        ({"vary": {"dropout.rate": [float("nan")]}}, "finite"),
        ({"vary": {"dropout.rate": [0.1, 2], "l2.strength": [1]}}, "vary: dropout.rate = 2 cannot"),
        ({"vary": {"network.width": [8]}}, "no field 'width' in 'mlp'"),
        ({"vary": {"training.momentum": [0.9]}}, "momentum is for SGD"),
        ({"vary": {"augment.shift": [1]}}, "is a table"),
        ({"vary": {"network.hidden": [[10**6, 10**6]]}}, "too large for memory"),
        ({"vary": {"dropout.rate": {"low": 0, "high": 0.5}}}, "Set draws"),
        ({"vary": {"dropout.rate": {"low": 0, "high": 1.01}}, "draws": 1}, "rate = 1.01 cannot"),
        ({"vary": {"l2.strength": {"low": 0, "high": 1, "log": True}}, "draws": 1}, "above 0"),
        ({"vary": {"l2.strength": [1]}, "preset": "capacity"}, "not both"),
        ({"network": {"type": "linear"}, "preset": "capacity"}, "has none to vary"),
        ({"vary": {"l2.strength": [1]}, "folds": 50, "seeds": 1}, "rows or groups for 50 folds"),
        ({"vary": {"l2.strength": list(range(1, 251))}}, "1,004 runs"),
        (
            {"vary": {f"{name}.strength": [*range(1000)] for name in ("l1", "l2", "weight_decay")}},
            "4,000,000,000 runs",
        ),
    ],
)
def test_a_study_that_cannot_run_is_refused_with_the_cause(fields, words):
    with pytest.raises((InvalidInput, ValidationError), match=words):
        packs_of(**fields)
