"""The samples build like uploads."""

import pytest

from justright.data.loading import load_training_data
from justright.data.samples import SAMPLES, build_sample
from justright.errors import NotFound


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_what_its_description_says(tmp_path, name):
    info = build_sample(name, tmp_path)
    data = load_training_data(tmp_path)

    assert SAMPLES[name].description.startswith(f"{info.rows:,} ")
    assert data.train.x.shape == (info.splits.train, *info.input_shape)
    assert data.classes == len(info.classes)


def test_the_overfitting_sample_comes_first_and_keeps_its_id(tmp_path_factory):
    first, again = (build_sample("noisy", tmp_path_factory.mktemp("noisy")) for _ in range(2))

    assert next(iter(SAMPLES)) == "noisy"
    assert (first.id, first.warnings) == (again.id, [])


def test_an_unknown_sample_is_not_found(tmp_path):
    with pytest.raises(NotFound, match="'noisy'"):
        build_sample("nosy", tmp_path)
