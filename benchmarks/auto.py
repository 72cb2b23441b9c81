"""Test loss of `auto`, through REST, beside the peers' recorded in the folder's peers.json.

The folder holds NAME.csv.gz files with the columns `target` and `split`. peers.json gives each
peer's test `loss` and `seconds` for each table.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

from benchmarks.common import describe_hardware, print_table
from benchmarks.tables import upload
from tests.support.service import Service

PEERS = {
    "catboost": "CatBoost",
    "lightgbm": "LightGBM",
    "sklearn_mlp_val": "scikit-learn MLP",
    "realmlp_td": "RealMLP",
}


def run_auto(service, path, budget):
    """The test score, and the seconds from submitting to the model."""
    dataset_id, began = upload(service, path), time.perf_counter()
    job_id = service.submit(dataset_id, kind="auto", time_budget_s=budget)
    # The event stream costs the two cores less than polling a job of hundreds of runs.
    with service.http.stream("GET", f"/jobs/{job_id}/events", timeout=None) as events:
        for _ in events.iter_raw():
            pass
    seconds = time.perf_counter() - began
    model_id = service.job(job_id)["model_id"]
    return service.http.post(f"/models/{model_id}/test").raise_for_status().json(), seconds


def cell(loss, seconds):
    return f"{loss:,.0f} in {seconds:.1f} s" if loss > 1000 else f"{loss:.4g} in {seconds:.1f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=float, default=60)
    options, ratios = parser.parse_args(), []
    recorded = json.loads((options.folder / "peers.json").read_text())

    def row(service, path):
        name = path.name.removesuffix(".csv.gz")
        (score, seconds), peers = run_auto(service, path, options.budget), recorded[name]
        ratios.append(score["loss"] / peers["catboost"]["loss"])
        figure = "ece" if score.get("ece") is not None else "coverage"
        others = (
            cell(peers[peer]["loss"], peers[peer]["seconds"]) if peer in peers else ""
            for peer in PEERS
        )
        calibration = f"{figure} {score[figure]:.3f}"
        return [name, cell(score["loss"], seconds), f"{ratios[-1]:.3f}", *others, calibration]

    with tempfile.TemporaryDirectory() as home, Service({"JUSTRIGHT_HOME": home}) as service:
        service.warm_up()
        print(describe_hardware())
        print_table(
            ["Table", "auto", "Ratio to CatBoost", *PEERS.values(), "Test calibration"],
            (row(service, path) for path in sorted(options.folder.glob("*.csv.gz"))),
        )
    wins = sum(ratio < 1 for ratio in ratios)
    print(f"Below CatBoost on {wins} of {len(ratios)}; geometric mean {geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
