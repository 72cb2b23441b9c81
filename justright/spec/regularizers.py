"""The regularizers that can be asked for. Each has a twin in engine/regularizers, and a card."""

from functools import cache
from typing import Annotated, ClassVar, Literal, Self

from pydantic import ConfigDict, Field

from justright.spec.base import Spec


class RegularizerBase(Spec):
    off: ClassVar[tuple[str, float]]  # the field that sets the strength, and its value for none

    @classmethod
    @cache
    def neutral(cls) -> Self:
        """The settings at which this regularizer changes nothing."""
        return cls.model_validate(dict([cls.off]))


class L2(RegularizerBase):
    """Keep weights small with the penalty λ/(2N)·‖Φ‖², where N counts the training rows."""

    off = ("strength", 0)

    type: Literal["l2"] = "l2"
    strength: float = Field(default=5.0, ge=0, le=1e12, description="λ, as in ridge regression.")
    every: int = Field(
        default=1,
        ge=1,
        le=10**9,
        description="Above 1, shrink the weights only once in this many steps. SGD only.",
    )


class L1(RegularizerBase):
    """Push weights to exactly zero with the penalty λ·‖Φ‖₁."""

    off = ("strength", 0)

    type: Literal["l1"] = "l1"
    strength: float = Field(default=0.0001, ge=0, le=1e6, description="λ, as in the Lasso.")
    method: Literal["proximal", "sign"] = Field(
        default="proximal", description="Only the proximal step gives exact zeros."
    )


class Dropout(RegularizerBase):
    """Drop random units while training, so that none can rely on another."""

    off = ("rate", 0)

    type: Literal["dropout"] = "dropout"
    rate: float = Field(
        default=0.2,
        ge=0,
        le=0.999,
        description="The chance to drop a hidden unit (an input, in a linear model).",
    )
    input_rate: float = Field(
        default=0.0, ge=0, le=0.999, title="Input rate", description="The chance to drop an input."
    )
    masks: Literal["per_example", "per_batch"] = Field(
        default="per_example", description="Whether the rows of a batch share one mask."
    )


class WeightDecay(RegularizerBase):
    """Multiply the weights by 1 − η·strength at each step, as AdamW does."""

    model_config = ConfigDict(title="Weight decay")
    off = ("strength", 0)

    type: Literal["weight_decay"] = "weight_decay"
    strength: float = Field(default=1.0, ge=0, le=1e12, description="AdamW's weight_decay.")


class ShrinkToInit(RegularizerBase):
    """Keep weights near where they started with the penalty λ/(2N)·‖Φ − Φ₀‖²."""

    model_config = ConfigDict(title="Shrink to init")
    off = ("strength", 0)

    type: Literal["shrink_to_init"] = "shrink_to_init"
    strength: float = Field(default=5.0, ge=0, le=1e12, description="λ, on the scale of L2's.")


class WeightNoise(RegularizerBase):
    """Take each gradient at weights with Gaussian noise, which favours flat minima."""

    model_config = ConfigDict(title="Weight noise")
    off = ("sigma", 0)

    type: Literal["weight_noise"] = "weight_noise"
    sigma: float = Field(default=0.03, ge=0, le=1e3, description="The noise's standard deviation.")


class DenseSparseDense(RegularizerBase):
    """Train, prune the smallest weights and retrain, then free them and retrain more gently."""

    model_config = ConfigDict(title="Dense-sparse-dense")
    off = ("sparsity", 0)

    type: Literal["dense_sparse_dense"] = "dense_sparse_dense"
    sparsity: float = Field(
        default=0.5, ge=0, lt=1, description="The share of each layer's weights to prune."
    )
    final_rate_factor: float = Field(
        default=0.1,
        gt=0,
        le=1,
        title="Final rate factor",
        description="Multiplies the learning rate in the last phase.",
    )


class LabelSmoothing(RegularizerBase):
    """Train toward labels that are a little unsure. Classes only."""

    model_config = ConfigDict(title="Label smoothing")
    off = ("amount", 0)

    type: Literal["label_smoothing"] = "label_smoothing"
    amount: float = Field(
        default=0.1, ge=0, lt=1, description="The share of each label spread over all classes."
    )


class Mixup(RegularizerBase):
    """Train on blends of two rows, and of their targets."""

    off = ("alpha", 0)

    type: Literal["mixup"] = "mixup"
    alpha: float = Field(default=0.2, ge=0, le=1e3, description="Blends are drawn from Beta(α, α).")


class MaxNorm(RegularizerBase):
    """Cap the length of each unit's incoming weights."""

    model_config = ConfigDict(title="Max norm")
    off = ("limit", 1e30)

    type: Literal["max_norm"] = "max_norm"
    limit: float = Field(
        default=0.5, ge=1e-6, le=1e30, description="The largest length. A new unit's is about 0.58."
    )


class WeightAveraging(RegularizerBase):
    """Score and keep a moving average of the weights, which smooths out the noise of the steps."""

    model_config = ConfigDict(title="Weight averaging")
    off = ("decay", 0)

    type: Literal["weight_averaging"] = "weight_averaging"
    decay: float = Field(
        default=0.99, ge=0, lt=1, description="The average spans about 1/(1 − decay) steps."
    )


class InputNoise(RegularizerBase):
    """Add Gaussian noise to the inputs while training."""

    model_config = ConfigDict(title="Input noise")
    off = ("sigma", 0)

    type: Literal["input_noise"] = "input_noise"
    sigma: float = Field(
        default=0.2, ge=0, le=1e3, description="The standard deviation, on standardized inputs."
    )


class Augment(RegularizerBase):
    """Shift, mirror and cut holes in the training images. Images only."""

    off = ("shift", 0)

    type: Literal["augment"] = "augment"
    shift: int | None = Field(
        default=None,
        ge=0,
        le=1024,
        description="The largest shift, in pixels. Left out, a sixteenth of the shorter side.",
    )
    flip: bool = Field(
        default=False, description="Mirror half of the images. Wrong for digits and text."
    )
    cutout: int = Field(
        default=0, ge=0, le=1024, description="The side of a blanked square, in pixels."
    )


RegularizerSpec = Annotated[
    L2
    | L1
    | Dropout
    | WeightDecay
    | ShrinkToInit
    | WeightNoise
    | DenseSparseDense
    | LabelSmoothing
    | Mixup
    | MaxNorm
    | WeightAveraging
    | InputNoise
    | Augment,
    Field(discriminator="type"),
]
