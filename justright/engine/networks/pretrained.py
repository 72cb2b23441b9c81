"""A pretrained image backbone from Hugging Face or a folder, under a new linear head."""

import inspect
from math import prod
from typing import Any, Self

import torch
from torch import Tensor, nn

from justright.data.arrays import TrainingData
from justright.engine.networks.base import Pace
from justright.engine.networks.modules import Drop, ModuleNetwork, resized
from justright.errors import JobFailed
from justright.spec import networks as specs


def _load(name: str) -> tuple[nn.Module, dict[str, Any]]:
    """The backbone and its preprocessing settings. Neither pickles nor its own code are run."""
    try:
        import transformers
    except ImportError as error:
        raise JobFailed(
            "This worker cannot load pretrained backbones. In justright's folder on its host, "
            "run: pip install '.[pretrained]'"
        ) from error
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        # Layers that the file lacks are drawn at random, and must be the same each time.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            backbone = transformers.AutoModel.from_pretrained(
                name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
            )
        settings, _ = transformers.ImageProcessingMixin.get_image_processor_dict(name)
    except (OSError, ValueError) as error:
        raise JobFailed(
            f"The backbone '{name}' could not be loaded. It needs safetensors weights, a "
            f"preprocessor_config.json and no code of its own. {error}"
        ) from error
    return backbone, settings


class _Classifier(nn.Module):
    scale: Tensor
    offset: Tensor

    def __init__(self, spec: specs.Pretrained, data: TrainingData, outputs: int) -> None:
        super().__init__()
        self.backbone, settings = _load(spec.backbone)
        self._size = (spec.image_size, spec.image_size)
        takes = inspect.signature(self.backbone.forward).parameters
        self._options = dict.fromkeys({"interpolate_pos_encoding"} & set(takes), True)
        # From the dataset's standardization to the one that the backbone was trained with.
        mean, deviation, our_mean, our_deviation = (
            torch.tensor(values).view(-1, 1, 1)
            for values in (
                settings.get("image_mean", 0.0),
                settings.get("image_std", 1.0),
                data.pixel_mean,
                data.pixel_scale,
            )
        )
        self.register_buffer("scale", our_deviation / 255 / deviation, persistent=False)
        self.register_buffer("offset", (our_mean / 255 - mean) / deviation, persistent=False)
        with torch.no_grad():
            features = self._features(torch.zeros(1, *data.train.x.shape[1:]))
        self.head = nn.Linear(features.shape[1], outputs)

    def train(self, mode: bool = True) -> Self:
        """Small batches would spoil the backbone's statistics, and its dropout is not seeded."""
        return super().train(False)

    def _features(self, x: Tensor) -> Tensor:
        pixels = (resized(x, self._size) * self.scale + self.offset).expand(-1, 3, -1, -1)
        hidden: Tensor = self.backbone(pixel_values=pixels, **self._options).last_hidden_state
        if hidden.ndim == 4:
            return hidden.mean((2, 3))
        return torch.cat([hidden[:, 0], hidden[:, 1:].mean(1)], dim=1)

    def forward(self, x: Tensor, drop: Drop) -> Tensor:
        logits: Tensor = self.head(drop(1, self._features(x)))
        return logits


class FineTuned(ModuleNetwork):
    """The head comes last in the flat buffers."""

    def __init__(self, spec: specs.Pretrained, data: TrainingData, outputs: int) -> None:
        module = _Classifier(spec, data, outputs)
        size = sum(parameter.numel() for parameter in module.parameters())
        super().__init__(module, products_per_row=size, widest=32 * spec.image_size**2)
        self._head = prod(self.layout.weights["head.weight"])
        self.paces = (
            Pace(slice(-self._head), slice(-outputs), spec.backbone_rate),
            Pace(slice(-self._head, None), slice(-outputs, None), 1.0),
        )

    def fresh_weights(self) -> list[str]:
        return ["head.weight"]

    def anchor(self, initial_weights: Tensor) -> Tensor:
        """L2-SP: the head's random start is worth nothing, so it gets plain L2."""
        anchor = initial_weights.clone()
        anchor[:, -self._head :] = 0
        return anchor
