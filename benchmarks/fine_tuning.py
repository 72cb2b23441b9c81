"""shrink_to_init against l2, when a pretrained backbone is fine-tuned on 300 IDX images.

Each seed has its own sample of images. Both regularizers get the same two strengths.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import CORES, describe_hardware, mean_and_error, print_table
from benchmarks.image_data import error_on, finished, load_idx
from justright.data.arrays import Rows
from justright.pipeline.training import warm_up
from justright.spec.runs import RunSpec

TRAIN_ROWS, VALIDATION_ROWS, TEST_ROWS, EPOCHS, SEEDS = 300, 150, 1000, 6, range(3)
ARMS = {"None": []} | {
    f"{kind}, λ = {strength}": [{"type": kind, "strength": strength}]
    for kind in ("l2", "shrink_to_init")
    for strength in (10, 300)
}


def sample(rows, count, seed):
    chosen = np.random.default_rng(seed).choice(len(rows.y), count, replace=False)
    return Rows(rows.x[chosen], rows.y[chosen])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the four IDX files")
    parser.add_argument("--backbone", default="facebook/dinov2-small")
    parser.add_argument("--image-size", type=int, default=56)
    options = parser.parse_args()
    machine = warm_up("auto", CORES)
    whole, test = load_idx(options.folder)
    network = {"type": "pretrained", "backbone": options.backbone, "image_size": options.image_size}

    def measure(regularizers, seed):
        train, validation = (
            sample(whole.train, TRAIN_ROWS, seed),
            sample(whole.validation, VALIDATION_ROWS, seed),
        )
        data = replace(whole, train=train, validation=validation)
        training = {"max_epochs": EPOCHS, "batch_size": 32, "schedule": "cosine"}
        run = RunSpec(seed=seed, network=network, training=training, regularizers=regularizers)
        [end] = finished([run], data, machine)
        best = end.outcome.best
        error = error_on(sample(test, TEST_ROWS, seed), run, end, data, machine)
        return best.calibrated_loss, 100 * error, best.distance_from_init

    def row(name):
        results = np.array([measure(ARMS[name], seed) for seed in SEEDS])
        return [name, *map(mean_and_error, results.T)]

    print(describe_hardware())
    print_table(["", "Calibrated validation loss", "Test error, %", "‖Φ − Φ₀‖"], map(row, ARMS))


if __name__ == "__main__":
    main()
