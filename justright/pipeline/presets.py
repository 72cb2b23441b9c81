"""The settings of a study that names none, chosen to suit its dataset and network."""

from math import sqrt
from typing import Any

from justright.data.info import DatasetInfo
from justright.errors import InvalidInput
from justright.pipeline.footprint import footprint
from justright.spec.networks import Linear, Mlp, Pretrained, ResNet
from justright.spec.runs import RunSpec
from justright.spec.study import Preset

Changes = dict[str, Any]  # by dotted path

# Parameters times training rows. The default MLP reaches it at about 12,000 rows.
_SLOW_WORK = 300_000_000
# The ranges in the methods' cards were measured on tables of about this many training rows.
_USUAL_ROWS = 2000
_FEWEST_ROWS = 10


def is_slow(run: RunSpec, dataset: DatasetInfo) -> bool:
    work = footprint(run, dataset).parameters * dataset.splits.train * run.rows.share
    return work > _SLOW_WORK or not isinstance(run.network, Linear | Mlp)


def preset_changes(preset: Preset, run: RunSpec, dataset: DatasetInfo) -> list[Changes]:
    if preset == "regularizers":
        grid = _strengths(run, dataset)
    elif preset == "capacity":
        grid = _sizes(run, dataset)
    else:
        shares = [run.rows.share * share for share in (0.02, 0.05, 0.1, 0.2, 0.5)]
        grid = {"rows.share": [s for s in shares if s * dataset.splits.train >= _FEWEST_ROWS]}
    return [{}, *({path: value} for path, values in grid.items() for value in values)]


def _strengths(run: RunSpec, dataset: DatasetInfo) -> dict[str, list[Any]]:
    # More rows need less regularizing, but L2 is divided by N and decay acts at every step.
    growth = sqrt(max(1, dataset.splits.train / _USUAL_ROWS))
    per_rate = RunSpec().training.learning_rate / run.training.learning_rate

    def l2(*strengths: float) -> list[float]:
        return [float(f"{strength * growth:.1g}") for strength in strengths]

    def decay(*strengths: float) -> list[float]:
        return [float(f"{min(strength * per_rate / growth, 1e6):.1g}") for strength in strengths]

    gentle = dataset.task == "regression"
    grid: dict[str, list[Any]]
    if isinstance(run.network, Pretrained):
        grid = {"dropout.rate": [0.2], "shrink_to_init.strength": l2(10)}
    elif not isinstance(run.network, Linear | Mlp):
        grid = {"dropout.rate": [0.3], "weight_decay.strength": decay(1)}
    elif is_slow(run, dataset):
        grid = {
            "dropout.rate": [0.05, 0.2] if gentle else [0.1, 0.3],
            "l2.strength": l2(1),
            "weight_decay.strength": decay(0.5),
            "weight_averaging.decay": [0.99],
            "input_noise.sigma": [0.1],
        }
    else:
        grid = {
            "dropout.rate": [0.05, 0.1, 0.3] if gentle else [0.1, 0.3, 0.5],
            "l2.strength": l2(1, 5, 20),
            "l1.strength": [0.001, 0.01] if isinstance(run.network, Linear) else [0.0001, 0.0005],
            "weight_decay.strength": decay(0.5, 3),
            "max_norm.limit": [0.4, 0.7],
            "input_noise.sigma": [0.05, 0.2] if gentle else [0.1, 0.3],
            "weight_noise.sigma": [0.03],
        }
    if run.training.optimizer == "muon":
        grid.pop("l1.strength", None)  # it has no proximal step
    if dataset.is_images:
        side = min(dataset.input_shape[1:])
        grid["augment.shift"] = [max(1, side // 16)]
    return grid


def _sizes(run: RunSpec, dataset: DatasetInfo) -> dict[str, list[Any]]:
    if isinstance(run.network, Mlp):
        widths = [2, 8, 32, 128] if is_slow(run, dataset) else [2, 4, 8, 16, 32, 64, 128, 256]
        return {"network.hidden": widths}
    if isinstance(run.network, ResNet):
        return {"network.width": [4, 8, 16, 32]}
    raise InvalidInput(
        f"The capacity curve varies a network's width, and '{run.network.type}' has none to vary. "
        "Use 'mlp' or 'resnet'."
    )
