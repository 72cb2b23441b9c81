"""File size, error and time of `compress`, through the service.

The recipes are chosen on validation rows: without --test, the test rows are not scored.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import psutil

from benchmarks.common import describe_hardware, print_table
from benchmarks.images import RECIPES, recipe
from justright.client import Client
from justright.spec.compress import CompressJob
from justright.spec.datasets import DatasetOptions
from justright.spec.jobs import TrainJob
from tests.support.service import Service

LENET_300_100 = {"type": "mlp", "hidden": [300, 100]}
SHIFTS = {"type": "augment", "shift": 1}
ORIGINALS = {
    "plain": {"network": LENET_300_100},
    "shifted": recipe(
        LENET_300_100, 40, SHIFTS, {"type": "weight_decay", "strength": 0.1}, learning_rate=0.002
    ),
    "lenet5": RECIPES["lenet5"],
}


def goal(text):
    """Such as `max_bytes=7000,effort=3`, or `default`."""
    return dict(pair.split("=") for pair in text.split(",") if pair != "default")


def upload(client, path, scratch):
    if path.is_dir():
        archive = shutil.make_archive(f"{scratch}/{path.name}", "zip", path)
        return client.upload(Path(archive), DatasetOptions())
    return client.upload(path, DatasetOptions(target="target", split_column="split"))


def cpu_seconds():
    return sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children(recursive=True))


def finished(client, spec):
    *_, job = client.follow(client.submit(spec).id)
    assert job.state == "succeeded", job.error
    return job


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("original", choices=ORIGINALS)
    parser.add_argument("data", type=Path, nargs="+", help="a folder of IDX files, or a table")
    parser.add_argument("--goal", action="append", help="such as max_bytes=7000,effort=3")
    parser.add_argument("--test", action="store_true", help="also score the test rows")
    options = parser.parse_args()

    def measure(client, path, scratch):
        dataset = upload(client, path, scratch)
        source = finished(client, TrainJob(dataset_id=dataset.id, **ORIGINALS[options.original]))
        figure, style = ("error", ".2%") if dataset.classes else ("loss", ",.4g")
        for text in options.goal or ["default"]:
            began = cpu_seconds()
            job = finished(client, CompressJob(model_id=source.model_id, **goal(text)))
            cpu, result = cpu_seconds() - began, job.result
            ends = result.stages[0], result.stages[-1]
            validation = [getattr(each, f"val_{figure}") for each in ends]
            models = (source.model_id, job.model_id) if options.test else ()
            test = [getattr(client.test(each), figure) for each in models]
            yield [
                dataset.name,
                text,
                " → ".join(f"{each.bytes:,}" for each in result.stages[1:]),
                f"{result.ratio:.0f}×",
                *(" → ".join(format(each, style) for each in pair) for pair in (validation, test)),
                f"{(job.finished_at - job.started_at).total_seconds():.0f} s",
                f"{cpu:.0f} s",
            ]

    print(describe_hardware())
    with tempfile.TemporaryDirectory() as home, Service({"JUSTRIGHT_HOME": home}) as service:
        client = Client(service.url, service.token)
        header = ["Data", "Goal", "Bytes by stage", "Ratio", "Validation", "Test", "Time", "CPU"]
        print_table(header, (row for path in options.data for row in measure(client, path, home)))


if __name__ == "__main__":
    main()
