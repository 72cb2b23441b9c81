"""Test error and time of the recipes for MNIST or Fashion-MNIST.

The recipes are chosen on validation rows: without --test, the test rows are not scored.
"""

import argparse
import time
from pathlib import Path

from benchmarks.common import CORES, describe_hardware, print_table
from benchmarks.image_data import error_on, finished, load_idx
from justright.pipeline.training import warm_up
from justright.spec.runs import RunSpec


def recipe(network, epochs, *regularizers, **training):
    """The schedule does the stopping, so patience lasts the whole run."""
    return {
        "network": network,
        "training": {"max_epochs": epochs, "schedule": "cosine", **training},
        "early_stopping": {"patience": epochs},
        "regularizers": regularizers,
    }


MLP = {"type": "mlp", "hidden": [1024, 1024]}
RECIPES = {
    "mlp": recipe(MLP, 80, batch_size=256),
    "mlp-dropout": recipe(
        MLP, 80, {"type": "dropout", "rate": 0.3, "input_rate": 0.3}, batch_size=256
    ),
    "lenet5": recipe({"type": "lenet5"}, 25, {"type": "dropout", "rate": 0.3}, {"type": "augment"}),
    "resnet": recipe(
        {"type": "resnet"},
        12,
        {"type": "augment", "shift": 1, "flip": True},
        {"type": "label_smoothing"},
        {"type": "weight_decay", "strength": 0.1},
        learning_rate=0.005,
        warmup_epochs=1,
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the four IDX files")
    parser.add_argument("recipes", nargs="+", choices=RECIPES)
    parser.add_argument("--test", action="store_true", help="also score the test rows")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=CORES)
    options = parser.parse_args()
    machine = warm_up(options.device, options.threads)
    data, test = load_idx(options.folder)

    def measure(name):
        run, began = RunSpec(seed=options.seed, **RECIPES[name]), time.perf_counter()
        cpu_began = time.process_time()
        [end] = finished([run], data, machine)
        seconds, best = time.perf_counter() - began, end.outcome.best
        cpu = f"{time.process_time() - cpu_began:.0f} s"
        error = f"{error_on(test, run, end, data, machine):.2%}" if options.test else "sealed"
        return [name, best.epoch, f"{best.val_error:.2%}", error, f"{seconds:.0f} s", cpu]

    print(describe_hardware())
    header = ["Recipe", "Epoch kept", "Validation error", "Test error", "Time", "CPU time"]
    print_table(header, map(measure, options.recipes))


if __name__ == "__main__":
    main()
