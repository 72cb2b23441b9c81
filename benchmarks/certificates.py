"""Certificates beside the test error, each as the first certify job on its dataset.

Give it MNIST as a zip of its four files, or tables with the columns `target` and `split`.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.common import CORES, describe_hardware, print_table
from justright.data.building import build_dataset
from justright.pipeline.certify import certify
from justright.pipeline.reveal import score_on_test_rows
from justright.pipeline.stages import Stages
from justright.pipeline.training import warm_up
from justright.serving.predictor import Predictor
from justright.spec.certify import CertifyJob
from justright.spec.datasets import DatasetOptions

HEADER = ["Data", "Asked for", "Method", "Bound", "Its rows' error", "Nats", "Test error", "CPU s"]


def certified(path, choices, machine):
    is_table = path.suffix != ".zip"
    options = (
        DatasetOptions(target="target", split_column="split") if is_table else DatasetOptions()
    )
    with tempfile.TemporaryDirectory() as scratch:
        dataset = build_dataset(path, path.name, options, folder := Path(scratch))
        for choice in choices:
            spec = CertifyJob(
                dataset_id=dataset.id,
                **dict(zip(("method", "prior"), choice.split(":"), strict=False)),
            )
            began = time.process_time()
            result, model = certify(spec, Stages(dataset, folder, machine))
            seconds = time.process_time() - began
            test = score_on_test_rows(Predictor(model.files.__getitem__, path.name), folder)
            yield [
                path.name.partition(".")[0],
                choice,
                result.title,
                result.show(result.bound, rounds_up=True) + " (vacuous)" * result.vacuous,
                result.show(result.training_error),
                f"{result.complexity_nats:,.1f}",
                result.show(test.error),
                f"{seconds:.0f}",
            ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--methods", nargs="+", default=["best"], metavar="METHOD[:PRIOR]")
    given, machine = parser.parse_args(), warm_up("cpu", CORES)
    print(describe_hardware())
    rows = (row for path in given.files for row in certified(path, given.methods, machine))
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()
