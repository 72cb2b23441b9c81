"""How long a CSV takes to become a dataset, beside a bare Polars read and Parquet write.

    python -m benchmarks.reading [--rows 1000000] [--repeats 3]

Each figure comes from a fresh process. Memory is its peak, less what the imports took.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from justright.data.building import build_dataset
from justright.spec.datasets import DatasetOptions


def numeric_table(rows, columns=30):
    rng = np.random.default_rng(0)
    x = {f"x{i}": rng.standard_normal(rows).round(4) for i in range(columns - 1)}
    return pl.DataFrame(x | {"y": (x["x0"] + rng.standard_normal(rows) > 0).astype(int)})


def mixed_table(rows):
    """An id, 14 decimals of which 4 have gaps, 6 counts, 7 categories, a date and a label."""
    rng = np.random.default_rng(0)

    def words(count):
        return pl.Series([f"Kind {i}" for i in range(count)]).gather(rng.integers(0, count, rows))

    x = {f"x{i}": pl.Series(rng.normal(100, 30, rows).round(2)) for i in range(14)}
    for i in range(10, 14):
        x[f"x{i}"].scatter(np.flatnonzero(rng.random(rows) < 0.05), None)
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            **x,
            **{f"count{i}": rng.integers(0, 10 * 4**i, rows) for i in range(6)},
            **{f"kind{count}": words(count) for count in (2, 3, 5, 10, 30, 100, 1000)},
            "day": pl.Series(rng.integers(17_000, 20_000, rows)).cast(pl.Date),
            "y": pl.Series(["no", "yes"]).gather(rng.integers(0, 2, rows)),
        }
    )


def bare(path, folder):
    pl.read_csv(path).write_parquet(folder / "table.parquet")


def build(path, folder):
    build_dataset(path, path.name, DatasetOptions(target="y"), folder)


def peak_bytes():
    # getrusage would start from the parent's peak.
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def timed(work, path):
    with TemporaryDirectory() as folder:
        wall, cpu, peak = time.perf_counter(), time.process_time(), peak_bytes()
        work(path, Path(folder))
        return time.perf_counter() - wall, time.process_time() - cpu, peak_bytes() - peak


def measure(work, path, repeats):
    """The median wall seconds, CPU seconds and peak bytes."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        return np.median([pool.submit(timed, work, path).result() for _ in range(repeats)], axis=0)


def results(rows, repeats):
    tables = {
        f"Numeric, {rows // 10:,} × 30": lambda: numeric_table(rows // 10),
        f"Numeric, {rows:,} × 30": lambda: numeric_table(rows),
        f"Mixed, {rows // 10:,} × 30": lambda: mixed_table(rows // 10),
        f"Mixed, {rows:,} × 30": lambda: mixed_table(rows),
        f"Numeric, {rows // 200:,} × 5,000": lambda: numeric_table(rows // 200, 5000),
    }
    for title, make in tables.items():
        with TemporaryDirectory() as folder:
            make().write_csv(path := Path(folder) / "table.csv")
            size = path.stat().st_size
            bare_wall, bare_cpu, _ = measure(bare, path, repeats)
            wall, cpu, peak = measure(build, path, repeats)
        yield [
            title,
            f"{size / 1e6:.0f} MB",
            f"{wall:.2f} s, {wall / bare_wall:.1f}× bare",
            f"{cpu:.2f} s, {cpu / bare_cpu:.1f}× bare",
            f"{peak / 1e6:.0f} MB, {peak / size:.1f}× the file",
        ]


if __name__ == "__main__":
    from benchmarks.common import describe_hardware, print_table  # loads torch

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(describe_hardware())
    header = ["Table", "CSV", "Wall time", "CPU time", "Peak memory"]
    print_table(header, results(arguments.rows, arguments.repeats))
