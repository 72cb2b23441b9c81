"""What each regularizer does at its defaults, against early stopping alone.

The folder holds credit-g.csv.gz, concrete.csv.gz and spambase.csv.gz, with the columns `target` and
`split`. A cell is the change in the kept epoch's calibrated validation loss, ± its standard error
over the seeds, and in brackets the change in that epoch's train loss. Test rows are never read.
"""

import argparse
import tempfile
from math import sqrt
from pathlib import Path
from statistics import mean, stdev
from typing import get_args

import torch

from benchmarks.common import describe_hardware, print_table
from justright.data.building import build_dataset
from justright.data.loading import load_training_data
from justright.data.samples import SAMPLES, build_sample
from justright.engine.device import prepare_process
from justright.engine.trainer import Trained, Trainer
from justright.spec.datasets import DatasetOptions
from justright.spec.regularizers import Augment, LabelSmoothing, RegularizerSpec
from justright.spec.runs import RunSpec

SEEDS = range(3)
TABLES, IMAGES = ("noisy", "credit-g", "concrete", "spambase"), "digit_images"
KINDS = get_args(get_args(RegularizerSpec)[0])


def load(name, folder):
    with tempfile.TemporaryDirectory() as built:
        if name in SAMPLES:
            build_sample(name, Path(built))
        else:
            options = DatasetOptions(target="target", split_column="split")
            build_dataset(folder / f"{name}.csv.gz", name, options, Path(built))
        return load_training_data(Path(built))


def kept_epochs(data, *regularizers):
    """The kept epoch's point for each seed."""
    runs = [RunSpec(seed=seed, regularizers=regularizers) for seed in SEEDS]
    trained = [event for event in Trainer(runs, data).run() if isinstance(event, Trained)]
    return [event.outcome.best for event in sorted(trained, key=lambda event: event.member)]


def mean_losses(points):
    return mean(p.calibrated_loss for p in points), mean(p.train_loss for p in points)


def change(points, baseline):
    """Paired by seed, which fixes the initial weights and the batch order."""
    validation, train = mean_losses(baseline)
    changes = [
        (ours.calibrated_loss - plain.calibrated_loss) / validation
        for ours, plain in zip(points, baseline, strict=True)
    ]
    error = 100 * stdev(changes) / sqrt(len(changes))
    return f"{mean(changes):+.1%} ± {error:.1f} ({mean_losses(points)[1] / train - 1:+.0%})"


def column(data, regularizers):
    baseline = kept_epochs(data)
    yield "{:.3g} ({:.3g})".format(*mean_losses(baseline))
    for regularizer in regularizers:
        applies = data.classes or not isinstance(regularizer, LabelSmoothing)
        yield change(kept_epochs(data, regularizer), baseline) if applies else ""


def compare(names, regularizers, folder):
    titles = ["Early stopping alone", *(f"`{each.type}`" for each in regularizers)]
    columns = [list(column(load(name, folder), regularizers)) for name in names]
    print()
    print_table(["Regularizer", *names], zip(titles, *columns, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    prepare_process(torch.device("cpu"))
    torch.set_num_threads(1)
    print(describe_hardware())
    compare(TABLES, [kind() for kind in KINDS if kind is not Augment], folder)
    compare([IMAGES], [Augment()], folder)


if __name__ == "__main__":
    main()
