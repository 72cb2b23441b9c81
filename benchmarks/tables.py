"""Validation loss with default settings, through REST, beside scikit-learn's MLP.

The folder holds NAME.csv.gz files with the columns `target` and `split`. scikit-learn's MLP gets
standardized and one-hot inputs, and is run two ways: as it comes, and at its best epoch on the
validation rows, which is the advantage that early stopping gives justright.
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path
from statistics import mean

import numpy as np
import polars as pl
import polars.selectors as cs
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import describe_hardware, print_table
from tests.support.service import Service

SEEDS, PATIENCE, MAX_EPOCHS = range(3), 16, 200


def upload(service, path):
    form = {"target": "target", "split_column": "split"}
    with path.open("rb") as file:
        return service.http.post("/datasets", files={"file": file}, data=form).json()["id"]


def ours(service, path):
    """(validation loss, seconds) for each seed."""
    dataset_id = upload(service, path)
    for seed in SEEDS:
        began = time.perf_counter()
        job = service.wait_for_job(service.submit(dataset_id, seed=seed))
        yield job["result"]["best"]["val_loss"], time.perf_counter() - began


class Peer:
    def __init__(self, path):
        table = pl.read_csv(path, infer_schema_length=None)
        train, validation = ((table["split"] == s).to_numpy() for s in ("train", "validation"))
        features = table.drop("target", "split")
        numbers = features.select(cs.numeric()).to_numpy().astype(float)
        scaler = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
        parts = [scaler.fit(numbers[train]).transform(numbers)]
        if (text := features.select(cs.string())).width:
            parts.append(text.to_dummies().to_numpy())
        x, y = np.hstack(parts).astype(np.float32), table["target"].to_numpy()
        self.is_regression = table["target"].dtype.is_numeric()
        if self.is_regression:
            self.scale = y[train].std()
            y = ((y - y[train].mean()) / self.scale).astype(np.float32)
        self.train, self.validation = (x[train], y[train]), (x[validation], y[validation])
        self.kind = MLPRegressor if self.is_regression else MLPClassifier

    def loss(self, model):
        x, y = self.validation
        if self.is_regression:
            return root_mean_squared_error(y, model.predict(x)) * self.scale
        return log_loss(y, model.predict_proba(x), labels=model.classes_)

    def as_it_comes(self, seed):
        return self.loss(self.kind(early_stopping=True, random_state=seed).fit(*self.train))

    def at_its_best_epoch(self, seed):
        model, losses = self.kind(random_state=np.random.RandomState(seed)), []
        options = {} if self.is_regression else {"classes": np.unique(self.train[1])}
        while len(losses) < MAX_EPOCHS and (
            not losses or len(losses) - np.argmin(losses) <= PATIENCE
        ):
            losses.append(self.loss(model.partial_fit(*self.train, **options)))
        return min(losses)


def timed(function):
    for seed in SEEDS:
        began = time.perf_counter()
        yield function(seed), time.perf_counter() - began


def cell(results):
    losses, seconds = zip(*results, strict=True)
    return f"{mean(losses):,.5g} in {mean(seconds):.1f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, rows = parser.parse_args().folder, []
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as home, Service({"JUSTRIGHT_HOME": home}) as service:
        service.warm_up()
        for path in sorted(folder.glob("*.csv.gz")):
            peer = Peer(path)
            results = ours(service, path), timed(peer.as_it_comes), timed(peer.at_its_best_epoch)
            rows.append([path.name.removesuffix(".csv.gz"), *map(cell, results)])
    print(describe_hardware())
    print_table(["Table", "justright", "scikit-learn", "scikit-learn, best epoch"], rows)


if __name__ == "__main__":
    main()
