"""Piecewise-linear bins."""

import numpy as np
import pytest

from justright.data.arrays import Rows, TrainingData
from justright.data.binning import Ramps
from justright.spec.runs import Inputs


def table(number, y):
    x = np.stack([number, np.arange(len(y)) % 2], axis=1).astype(np.float32)
    return TrainingData(Rows(x, y), Rows(1000 * x, y), 2, input_names=("number", "flag"))


def test_a_number_becomes_centred_ramps_between_its_quantiles_and_a_flag_stays():
    data = table(np.arange(101), np.arange(101) % 2)
    ramps = Ramps.fit(data, Inputs(bins=4))
    extended = ramps.extend(data)
    assert extended.input_names == ("number", "flag", *["number"] * 4)
    assert extended.train.x[60, 2:] + ramps.mean == pytest.approx([1, 1, 0.4, 0], abs=1e-6)
    assert extended.train.x[:, 2:].mean(0) == pytest.approx([0] * 4, abs=1e-6)
    assert extended.validation.x[60, 2:] + ramps.mean == pytest.approx([1] * 4)


def test_a_column_of_mostly_zeros_spends_its_bins_on_the_rest():
    data = table(np.r_[np.zeros(900), np.arange(1, 101)], np.arange(1000) % 2)
    assert Ramps.fit(data, Inputs(bins=4)).low.tolist() == [0, 1, 34, 67]


def test_a_tree_cuts_where_the_label_changes():
    data = table(np.arange(100), (np.arange(100) > 82).astype(np.int64))
    assert Ramps.fit(data, Inputs(bins=8, edges="tree")).low.tolist() == [0, 82.5]


def test_a_table_with_no_numbers_gets_no_ramps():
    data = table(np.zeros(10), np.arange(10) % 2)
    assert Ramps.fit(data, Inputs(bins=8)).extend(data).train.x.shape == (10, 2)
