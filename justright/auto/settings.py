"""The settings that auto tries: where it starts, and how it varies the ones that did well."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any, Literal

import numpy as np

from justright.data.arrays import TrainingData
from justright.data.binning import number_columns
from justright.spec.runs import RowChoice, RunSpec

_FIRST_STEPS = 350
_SCORED_EPOCHS = 12
_MOST_EPOCHS = 1000
_RAMPS = 384  # extra inputs in all, shared among the number columns
_MOST_BINS = 64
# Of the epoch limit. A later best epoch asks for longer training, and an earlier one for shorter.
_LATE, _EARLY = 0.7, 0.35


@dataclass(frozen=True)
class Shape:
    """What the members of a pack share."""

    network: Literal["mlp", "lenet5", "resnet"]
    width: int
    optimizer: Literal["adam", "muon"]
    batch_size: int
    epochs: int
    bins: int = 0
    edges: Literal["quantile", "tree"] = "quantile"
    share: float = 1.0


@dataclass(frozen=True)
class Knobs:
    """What each member has to itself."""

    rate: float
    dropout: float
    decay: float
    augment: Literal["none", "shift", "flip"] = "none"


@dataclass(frozen=True)
class Setting:
    shape: Shape
    knobs: Knobs
    seed: int

    def run(self, folds: int, fold: int) -> RunSpec:
        shape, knobs = self.shape, self.knobs
        networks: dict[str, dict[str, Any]] = {
            "mlp": {"hidden": [shape.width] * 3, "activation": "silu", "input_scale": True},
            "lenet5": {},
            "resnet": {"width": shape.width},
        }
        regularizers: list[dict[str, Any]] = [{"type": "weight_decay", "strength": knobs.decay}]
        if knobs.dropout:
            regularizers.append({"type": "dropout", "rate": knobs.dropout})
        if knobs.augment != "none":
            regularizers.append({"type": "augment", "flip": knobs.augment == "flip"})
        training = {
            "max_epochs": shape.epochs,
            "score_every": max(1, shape.epochs // _SCORED_EPOCHS),
            "batch_size": shape.batch_size,
            "learning_rate": knobs.rate,
            "optimizer": shape.optimizer,
            "beta2": 0.95,
            "schedule": "linear",
            "warmup_epochs": 0 if shape.network == "mlp" else round(shape.epochs / 10, 1),
        }
        return RunSpec.model_validate(
            {
                "seed": self.seed,
                "network": {"type": shape.network, **networks[shape.network]},
                "inputs": {"bins": shape.bins, "edges": shape.edges} if shape.bins else {},
                "training": training,
                # The falling rate gains most at its end, which patience would cut off.
                "early_stopping": {"patience": shape.epochs, "soften": True},
                "regularizers": regularizers,
                "rows": RowChoice(share=shape.share, folds=folds, fold=fold),
            }
        )


Proposal = tuple[Shape, list[Knobs]]  # the most wanted members first


class Space:
    """The settings that suit one dataset."""

    def __init__(self, data: TrainingData, rng: np.random.Generator) -> None:
        self._rng = rng
        self._images = data.train.x.ndim == 4
        self._rows = len(data.train.y)
        numbers = 0 if self._images else len(number_columns(data.train.x[:2000]))
        bins = min(_RAMPS // numbers, _MOST_BINS) if numbers else 0
        self._bins = bins if bins >= 3 else 0

    def openings(self) -> list[Proposal]:
        """Different enough from each other that one of them suits most data."""
        return self._image_openings() if self._images else self._table_openings()

    def _table_openings(self) -> list[Proposal]:
        batch_size = 128 if self._rows < 5000 else 256 if self._rows < 25_000 else 512
        epochs = min(max(ceil(_FIRST_STEPS * batch_size / self._rows), 6), 40)
        plain = Shape("mlp", 128, "adam", batch_size, epochs)
        knobs = [
            Knobs(0.015, 0.15, 0.15),
            Knobs(0.02, 0.03, 0.05),
            Knobs(0.02, 0.3, 0.4),
            Knobs(0.007, 0.2, 0.3),
        ]
        shapes = [
            replace(plain, bins=self._bins, edges="tree"),
            plain,
            replace(plain, optimizer="muon", bins=self._bins),
        ]
        return [(shape, knobs) for shape in dict.fromkeys(shapes)]

    def _image_openings(self) -> list[Proposal]:
        batch_size = 32 if self._rows < 5000 else 128
        epochs = min(max(ceil(3 * _FIRST_STEPS * batch_size / self._rows), 4), 40)
        lenet = Shape("lenet5", 0, "adam", batch_size, epochs)
        return [
            (lenet, [Knobs(0.002, 0.2, 0.05)]),
            (lenet, [Knobs(0.002, 0.2, 0.05, "shift")]),
            (replace(lenet, network="resnet", width=16), [Knobs(0.005, 0, 0.1, "shift")]),
        ]

    def vary(self, parent: Setting, best_epoch: float, members: int) -> Proposal:
        """Settings near one that did well, whose runs were at their best around `best_epoch`."""
        shape, rng = parent.shape, self._rng
        progress = best_epoch / shape.epochs
        stretch = 3 if progress > _LATE else 0.5 if progress < _EARLY else 1
        shape = replace(
            shape, epochs=min(max(round(shape.epochs * stretch), 2), _MOST_EPOCHS), share=1.0
        )
        if self._images:
            return shape, [self._vary_knobs(parent.knobs)]
        if rng.random() < 0.3:
            shape = replace(shape, optimizer="adam" if shape.optimizer == "muon" else "muon")
        if shape.bins and rng.random() < 0.5:
            bins = max(3, round(self._bins * rng.choice([0.3, 1, 1])))
            shape = replace(shape, bins=bins, edges="tree" if rng.random() < 0.5 else "quantile")
        if progress > _LATE:
            # Until training is long and wide enough, time is better spent on that than on knobs.
            shape, members = replace(shape, width=int(rng.choice([shape.width, 256]))), 2
        return shape, [self._vary_knobs(parent.knobs) for _ in range(members)]

    def _vary_knobs(self, knobs: Knobs) -> Knobs:
        rng = self._rng
        rate, decay = np.exp(rng.normal(0, [0.3, 0.8])) * [knobs.rate, knobs.decay]
        varied = replace(
            knobs,
            rate=float(f"{min(rate, 0.05):.2g}"),
            decay=float(f"{min(max(decay, 0.005), 2):.2g}"),
            dropout=round(min(max(knobs.dropout + rng.normal(0, 0.07), 0), 0.6), 2),
        )
        if self._images and rng.random() < 0.25:
            return replace(varied, augment="shift" if knobs.augment == "flip" else "flip")
        return varied
