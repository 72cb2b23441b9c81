"""Small tables for the tests, and a way to upload them."""

import csv
import io
import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from justright.data.building import build_dataset
from justright.data.info import DatasetInfo
from justright.data.loading import load_training_data
from justright.data.reading import Table, read_table
from justright.spec.datasets import DatasetOptions
from justright.spec.reading import ReadOptions

Content = str | bytes | dict | pl.DataFrame


def customers(count: int = 60, seed: int = 0) -> dict[str, list]:
    rng = random.Random(seed)
    return {
        "city": [
            rng.choice(["Zürich", "São Paulo", "L'Aquila", "Paris, TX"]) for _ in range(count)
        ],
        "joined": [date(2020, 1, 25) + timedelta(rng.randrange(900)) for _ in range(count)],
        "income": [round(rng.uniform(-2000, 90000), 2) for _ in range(count)],
        "age": [rng.randrange(18, 80) if i % 9 != 4 else None for i in range(count)],
        "y": [rng.choice(["yes", "no"]) for _ in range(count)],
    }


def noise(count: int, seed: int = 0) -> list[float]:
    rng = random.Random(seed)
    return [round(rng.gauss(0, 1), 5) for _ in range(count)]


def as_rows(columns: dict[str, list]) -> list[list]:
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def as_csv(rows: Sequence[Sequence], **dialect) -> str:
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


@dataclass
class Built:
    info: DatasetInfo
    folder: Path

    @property
    def data(self):
        return load_training_data(self.folder)

    def rows(self, split: str) -> pl.DataFrame:
        return pl.read_parquet(self.folder / f"{split}.parquet")

    def kind(self, name: str) -> str:
        return next(column.kind for column in self.info.columns if column.name == name)

    def warns(self, *words: str) -> bool:
        return any(all(word in warning for word in words) for warning in self.info.warnings)


@dataclass
class Uploader:
    """A dict is saved as CSV, and a DataFrame as Parquet."""

    root: Path

    def save(self, content: Content) -> Path:
        path = Path(mkdtemp(dir=self.root)) / "upload"
        if isinstance(content, dict):
            content = as_csv(as_rows(content))
        if isinstance(content, pl.DataFrame):
            content.write_parquet(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, content: Content, **options) -> Table:
        return read_table(self.save(content), "table.csv", ReadOptions(**options))

    def values(self, content: Content, **options) -> dict[str, list]:
        columns = self.read(content, **options).columns
        return {name: column.values.to_list() for name, column in columns.items()}

    def build(self, content: Content, target: str | None = "y", **options) -> Built:
        folder = Path(mkdtemp(dir=self.root, prefix="dataset"))
        chosen = DatasetOptions(target=target, **options)
        return Built(build_dataset(self.save(content), "table.csv", chosen, folder), folder)
