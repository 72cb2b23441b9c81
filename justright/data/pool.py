"""The non-test rows as one pool, for a job that divides them in its own way."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from safetensors.numpy import load_file

from justright.data import folder as files
from justright.data.arrays import Rows, TrainingData
from justright.data.columns import TypedColumn
from justright.data.fitting import fit_preprocessing, fit_targets
from justright.data.images.preprocessing import channel_moments
from justright.data.info import DatasetInfo
from justright.data.loading import AnyPreprocessing, load_any_preprocessing, load_units, relabelled
from justright.data.partition import hash_columns
from justright.data.preprocessing import (
    CategoryFeature,
    ClassTarget,
    DateFeature,
    Feature,
    NumberFeature,
    NumberTargets,
    Preprocessing,
    encode,
    encode_target,
)
from justright.data.screening import is_constant
from justright.data.splitting import Integers
from justright.data.targets import Target


@dataclass(frozen=True)
class Pool:
    """The train rows followed by the validation rows. `which` picks some by their places."""

    info: DatasetInfo
    preprocessing: AnyPreprocessing  # the dataset's, which saw the train rows
    units: Integers
    stored: pl.DataFrame | Rows

    @classmethod
    def load(cls, folder: Path) -> Self:
        info = files.read_info(folder)
        stored: pl.DataFrame | Rows
        if info.is_images:
            names = (files.TRAIN_IMAGES_FILE, files.VALIDATION_IMAGES_FILE)
            parts = [load_file(folder / name) for name in names]
            stored = Rows(*(np.concatenate([part[key] for part in parts]) for key in "xy"))
        else:
            names = (files.TRAIN_FILE, files.VALIDATION_FILE)
            stored = pl.concat(pl.read_parquet(folder / name, glob=False) for name in names)
        return cls(info, load_any_preprocessing(folder), load_units(folder), stored)

    @property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256(self.units.data)
        if isinstance(self.stored, Rows):
            digest.update(self.stored.x.ravel().data)
            digest.update(self.stored.y.tobytes())
        else:
            hash_columns(digest, self.stored)
        return digest.hexdigest()

    def rows(self, preprocessing: AnyPreprocessing, which: Integers) -> Rows:
        """A label that is none of the preprocessing's classes becomes -1."""
        if isinstance(self.stored, Rows):
            y = relabelled(self.stored.y[which], self.preprocessing.target, preprocessing.target)
            return Rows(self.stored.x[which], y)
        assert isinstance(preprocessing, Preprocessing)
        columns = self.stored[which].to_dict()
        return Rows(encode(preprocessing, columns), encode_target(preprocessing, columns))

    def training_data(
        self, preprocessing: AnyPreprocessing, train: Integers, validation: Integers
    ) -> TrainingData:
        """A row whose label is no class is wrong in any case, so it trains as the first."""
        target = preprocessing.target
        splits = [self.rows(preprocessing, which) for which in (train, validation)]
        if classes := len(target.classes) if isinstance(target, ClassTarget) else 0:
            splits = [Rows(rows.x, rows.y.clip(min=0)) for rows in splits]
        pixels = preprocessing.model_dump(include={"pixel_mean", "pixel_scale"})
        return TrainingData(splits[0], splits[1], classes, target.unit, **pixels)

    def refit(self, which: Integers) -> AnyPreprocessing:
        """The classes, scales, vocabularies and varying columns of these rows alone."""
        own = self.preprocessing
        if isinstance(self.stored, Rows):
            y = self.stored.y[which]
            values = {}
            if isinstance(own.target, NumberTargets):
                values = dict(zip(own.target.scales, own.target.in_units(y).T, strict=True))
            columns = {name: pl.Series(each) for name, each in values.items()}
            mean, scale = channel_moments(self.stored.x[which])
            target = fit_targets(self._targets(y), columns)
            return own.model_copy(
                update={"pixel_mean": mean, "pixel_scale": scale, "target": target}
            )
        assert isinstance(own, Preprocessing)
        columns = self.stored[which].to_dict()
        varying = {
            each.column: _as_typed(each, columns[each.column])
            for each in own.features
            if not is_constant(columns[each.column])
        }
        fitted = fit_preprocessing(varying, self._targets(encode_target(own, columns)), columns)
        return fitted.model_copy(update={"missing": own.missing})

    def _targets(self, y: Integers) -> list[Target]:
        own = self.preprocessing.target
        if isinstance(own, NumberTargets):
            return [Target(name, "regression", pl.Series(), [], []) for name in own.scales]
        classes = [own.classes[place] for place in np.unique(y)]
        return [Target(own.column, "classification", pl.Series(), classes, [], rules=own.rules)]


def _as_typed(feature: Feature, values: pl.Series) -> TypedColumn:
    match feature:
        case NumberFeature():
            return TypedColumn("number", values, decimal=feature.decimal, unit=feature.unit)
        case DateFeature():
            return TypedColumn("date", values, date_orders=[feature.order] if feature.order else [])
        case CategoryFeature():
            return TypedColumn("category", values, rules=feature.rules)
