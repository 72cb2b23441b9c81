"""Dense-sparse-dense against controls of equal epochs: an MLP of 300 and 100 units, on IDX images.

The second control has the same three phases and the same last, lower rate, but prunes nothing.
It tells the effect of pruning from that of the rate.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.common import CORES, describe_hardware, mean_and_error, print_table
from benchmarks.image_data import error_on, finished, load_idx
from justright.pipeline.training import warm_up
from justright.spec.runs import RunSpec

EPOCHS, SEEDS = 24, range(6)
ARMS = {
    "Dense-sparse-dense": [{"type": "dense_sparse_dense"}],
    "Control, one rate": [],
    "Control, the same phases": [{"type": "dense_sparse_dense", "sparsity": 1e-9}],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the four IDX files")
    data, test = load_idx(parser.parse_args().folder)
    machine, errors = warm_up("auto", CORES), {}
    for name, regularizers in ARMS.items():
        runs = [
            RunSpec(
                seed=seed,
                network={"hidden": [300, 100]},
                training={"max_epochs": EPOCHS},
                early_stopping={"patience": EPOCHS},
                regularizers=regularizers,
            )
            for seed in SEEDS
        ]
        ends = zip(runs, finished(runs, data, machine), strict=True)
        errors[name] = 100 * np.array(
            [error_on(test, run, end, data, machine) for run, end in ends]
        )
    print(describe_hardware())
    print_table(
        ["", "Test error, %", "Minus dense-sparse-dense, paired by seed"],
        [
            [name, mean_and_error(each), mean_and_error(each - errors["Dense-sparse-dense"])]
            for name, each in errors.items()
        ],
    )


if __name__ == "__main__":
    main()
