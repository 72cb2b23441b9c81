"""What the benchmarks share: a generated problem, the hardware's name and a table printer."""

import os
import platform
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from justright.data.arrays import Rows, TrainingData
from justright.engine.device import has_bf16

CORES = len(os.sched_getaffinity(0))


def generated_table(rows=10_000, inputs=48, seed=0):
    """Two noisy classes with a curved boundary, and a quarter as many validation rows."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows + rows // 4, inputs)).astype(np.float32)
    score = np.tanh(x @ rng.standard_normal((inputs, 8)) / 3) @ rng.standard_normal(8)
    y = (2 * score + rng.logistic(size=len(x)) > 0).astype(np.int64)
    return TrainingData(Rows(x[:rows], y[:rows]), Rows(x[rows:], y[rows:]), classes=2)


def describe_hardware():
    cpuinfo = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.split(":")[1].strip() for line in cpuinfo if line.startswith("model name")]
    bf16 = "with" if has_bf16(torch.device("cpu")) else "without"
    name = names[0] if names else platform.machine()
    return f"{name}, {CORES} cores, {bf16} bf16, torch {torch.__version__}"


def mean_and_error(values):
    """The mean and its standard error."""
    return f"{np.mean(values):.2f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.2f}"


def print_table(header, rows):
    """As Markdown, ready for the docs."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
