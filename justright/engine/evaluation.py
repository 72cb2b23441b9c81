"""Score a pack: in evaluation mode and fp32, without dropout or penalty."""

from collections.abc import Callable

import torch
from torch import Tensor

from justright.engine.layout import Parameters
from justright.engine.pack import Pack
from justright.engine.scores import (
    Figures,
    classification_figures,
    regression_figures,
    weight_figures,
)

# Activations of one chunk of rows should stay in the processor's cache, or fill a GPU.
_CHUNK_VALUES = {"cpu": 2**20, "cuda": 2**26}
_LEAST_CHUNK_ROWS = 32


def predict(pack: Pack, parameters: Parameters, x: Tensor, poll: Callable[[], None]) -> Tensor:
    """Outputs (k, outputs, rows). `poll` is called between chunks, and may raise."""
    row_values = len(pack.members) * pack.network.widest
    rows = max(_LEAST_CHUNK_ROWS, _CHUNK_VALUES[x.device.type] // row_values)
    outputs = []
    for chunk in torch.split(x, rows):
        poll()
        outputs.append(pack.network.predict(parameters, pack.feed.standardize(chunk)))
    return torch.cat(outputs, dim=2)


def evaluate(
    pack: Pack, parameters: Parameters, target_scale: float, poll: Callable[[], None]
) -> tuple[Figures, Tensor]:
    """The figures, and the outputs on the validation rows."""
    train, validation = pack.feed.train_sample, pack.feed.validation
    on_train, on_validation = (predict(pack, parameters, s.x, poll) for s in (train, validation))
    if pack.feed.classes:
        figures = classification_figures(on_train, train.y, on_validation, validation.y)
    else:
        figures = regression_figures(on_train, train.y, on_validation, validation.y, target_scale)
    figures["generalization_gap"] = figures["val_loss"] - figures["train_loss"]
    return figures | weight_figures(
        parameters.weights, pack.state["initial_weights"]
    ), on_validation
