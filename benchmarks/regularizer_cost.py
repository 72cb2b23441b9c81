"""How much each regularizer, at its defaults, slows a pack of 16 on one core."""

import time
from dataclasses import replace
from statistics import median
from typing import get_args

import numpy as np
import torch

from benchmarks.common import describe_hardware, generated_table, print_table
from justright.data.arrays import Rows
from justright.engine.device import prepare_process
from justright.engine.trainer import Trainer
from justright.spec.regularizers import Augment, RegularizerSpec
from justright.spec.runs import RunSpec

MEMBERS, EPOCHS, REPEATS = 16, 3, 5


def generated_images():
    data = generated_table(rows=4000, inputs=28 * 28)
    train, validation = (
        Rows(np.clip(128 + 40 * rows.x, 0, 255).astype(np.uint8).reshape(-1, 1, 28, 28), rows.y)
        for rows in (data.train, data.validation)
    )
    return replace(
        data, train=train, validation=validation, pixel_mean=(128.0,), pixel_scale=(40.0,)
    )


def cpu_seconds(data, regularizers, optimizer):
    training = {"max_epochs": EPOCHS, "optimizer": optimizer}
    runs = [RunSpec(seed=s, training=training, regularizers=regularizers) for s in range(MEMBERS)]
    began = time.process_time()
    list(Trainer(runs, data).run())
    return time.process_time() - began


def main():
    prepare_process(torch.device("cpu"))
    torch.set_num_threads(1)
    table, images = generated_table(), generated_images()
    cases = [
        (kind().type, images if kind is Augment else table, kind(), "adam")
        for kind in get_args(get_args(RegularizerSpec)[0])
    ]
    cases += [
        ("l2, every 8 steps", table, {"type": "l2", "every": 8}, "sgd"),
        ("l1, sign", table, {"type": "l1", "method": "sign"}, "adam"),
        ("dropout, also of inputs", table, {"type": "dropout", "input_rate": 0.1}, "adam"),
        (
            "augment, flip and cutout",
            images,
            {"type": "augment", "flip": True, "cutout": 8},
            "adam",
        ),
    ]
    rows = []
    for name, data, regularizer, optimizer in cases:
        ratios = [
            cpu_seconds(data, [regularizer], optimizer) / cpu_seconds(data, [], optimizer)
            for _ in range(REPEATS)
        ]
        rows.append([name, f"{median(ratios):.2f}×"])
    print(describe_hardware())
    print_table(["Regularizer", "Time against none"], rows)


if __name__ == "__main__":
    main()
