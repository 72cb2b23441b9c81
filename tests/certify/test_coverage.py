"""Over many datasets from a known population, no bound fails more often than δ allows."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.stats import binomtest

from justright.certify.proof import Terms, prove
from tests.certify.helpers import certified, dataset

DATASETS, DELTA, FLIPPED = 200, 0.05, 0.15
METHODS = ["hold_out", "bit_count", "shrinkage", "pac_bayes"]
TINY = {
    "network": {"type": "linear"},
    "training": {
        "max_epochs": 3,
        "learning_rate": 0.02,
        "batch_size": 4096,
        "score_every": 3,
        "schedule": "constant",
    },
    "regularizers": [],
}


def noisy_labels(rng, rows=1000):
    """Images that are darker in one class, and the labels before and after some are flipped."""
    truth = rng.integers(2, size=rows)
    x = rng.integers(200, size=(rows, 1, 2, 2)) + 55 * truth[:, None, None, None]
    x[:, :, 0, 0] = 250 * truth[:, None]
    return x.astype(np.uint8), truth, truth ^ (rng.random(rows) < FLIPPED)


def outcomes_with_signal(folder, seed):
    x, _, y = noisy_labels(np.random.default_rng(seed))
    data = dataset(folder, {"x": x[:, 0], "y": y})
    new, truth, _ = noisy_labels(np.random.default_rng([seed, 1]))
    for method in METHODS:
        job = certified(data, method=method, **TINY)
        off = np.mean(job.outputs(new).argmax(axis=1) != truth)
        yield method, job.certificate, FLIPPED + (1 - 2 * FLIPPED) * off


def outcomes_with_random_labels(folder, seed):
    """Few enough to overfit, each ten times. On new ones, any model is wrong half the time."""
    rng = np.random.default_rng(seed)
    x, y = rng.integers(256, size=(50, 3, 3), dtype=np.uint8), rng.integers(2, size=50)
    data = dataset(folder, {"x": x.repeat(10, axis=0), "y": y.repeat(10)})
    for method in METHODS:
        prior = "learnt" if method == "hold_out" else "data_free"
        yield method, certified(data, method=method, prior=prior, **TINY).certificate, 0.5


def tightest(certificate):
    """Here the settings are fixed beforehand, so the bound must hold without paying for them."""
    terms = Terms(certificate.method, certificate.prior, 1 - DELTA, "random")
    return prove(certificate.evidence, terms).bound


def fails_too_often(bounds, errors):
    failures = int(np.sum(np.less(bounds, errors)))
    return binomtest(failures, len(errors), DELTA, alternative="greater").pvalue < 0.01


@pytest.mark.parametrize("outcomes", [outcomes_with_signal, outcomes_with_random_labels])
def test_each_method_is_violated_no_more_often_than_delta_allows(outcomes, tmp_path):
    found = defaultdict(list)
    for seed in range(DATASETS):
        for method, certificate, error in outcomes(tmp_path / str(seed), seed):
            unpaid = tightest(certificate)
            assert certificate.bound >= unpaid
            found[method].append((unpaid, certificate.training_error, certificate.vacuous, error))

    for method in METHODS:
        bounds, observed, vacuous, errors = np.transpose(found[method])
        assert not fails_too_often(bounds, errors), method
        # The test can tell: without its complexity, each bound would fail it.
        assert fails_too_often(observed, errors), method
        if outcomes is outcomes_with_random_labels:
            assert vacuous.all(), method
        else:
            assert np.mean(bounds < 0.5) > 0.9, method
