"""An L2 strength converts to other conventions as its card says."""

import pytest

from justright.analysis.equivalents import l2_equivalents
from justright.spec.runs import RunSpec

SGD = {"optimizer": "sgd", "learning_rate": 0.1}


@pytest.mark.parametrize(
    ("training", "decay_per_step"),
    [
        ({}, None),
        (SGD, 0.0004),
        (SGD | {"momentum": 0.9}, 0.004),
        (SGD | {"batch_scaling": True, "batch_size": 50}, 0.02),
        (SGD | {"batch_scaling": True, "batch_size": 5000}, 0.4),  # A batch holds only 1,000 rows.
    ],
)
def test_a_strength_of_4_on_1000_rows_has_the_known_equivalents(training, decay_per_step):
    run = RunSpec(training=training, regularizers=[{"type": "l2", "strength": 4}])

    assert l2_equivalents(run, 1000).model_dump() == pytest.approx(
        {"beta": 0.002, "weight_decay": 0.004, "decay_per_step": decay_per_step}
    )


@pytest.mark.parametrize("regularizer", [{"type": "l2", "strength": 0}, {"type": "weight_decay"}])
def test_a_run_without_the_penalty_has_none(regularizer):
    assert l2_equivalents(RunSpec(regularizers=[regularizer]), 1000) is None
