"""Everything that decides how one network is trained."""

from collections.abc import Hashable
from typing import Literal, Self, TypeVar

from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from justright.spec.base import Spec
from justright.spec.networks import Linear, Mlp, NetworkSpec
from justright.spec.regularizers import (
    L1,
    L2,
    DenseSparseDense,
    Dropout,
    RegularizerBase,
    RegularizerSpec,
    WeightDecay,
)

R = TypeVar("R", bound=RegularizerBase)


class Training(Spec):
    """How the weights are updated."""

    max_epochs: int = Field(
        default=100,
        ge=1,
        le=1_000_000,
        title="Epoch limit",
        description="The most passes over the training rows.",
    )
    batch_size: int = Field(
        default=128, ge=1, le=10_000_000, title="Batch size", description="Rows in each step."
    )
    # A factory keeps it out of the schema, so that a form leaves the choice to RunSpec.
    learning_rate: float = Field(
        default_factory=lambda: 0.001,
        gt=0,
        le=1e12,
        title="Learning rate",
        description="The size of a step, η. Left out: 0.001 for Adam, 0.01 for Muon or for Adam "
        "on a linear model, and 0.05·(1 − momentum) for SGD.",
    )
    optimizer: Literal["adam", "sgd", "muon"] = Field(
        default="adam", description="muon is for an MLP's hidden layers; the rest get Adam."
    )
    momentum: float = Field(default=0.0, ge=0, lt=1, description="SGD only.")
    beta2: float = Field(
        default=0.999, gt=0, lt=1, title="β₂", description="Adam's memory of the gradient's size."
    )
    schedule: Literal["constant", "linear", "cosine"] = Field(
        default="constant", description="How the learning rate falls to 0 at the epoch limit."
    )
    warmup_epochs: float = Field(
        default=0.0,
        ge=0,
        le=1_000_000,
        title="Warm-up epochs",
        description="The learning rate first rises from 0 for this long.",
    )
    clip_norm: float | None = Field(
        default=None,
        gt=0,
        le=1e30,
        title="Gradient clip",
        description="Scale a longer gradient down to this length.",
    )
    batch_scaling: bool = Field(
        default=False,
        title="Batch scaling",
        description="Read the learning rate as η′ for one row, and step by B·η′. Plain SGD only.",
    )
    score_every: int = Field(
        default=1,
        ge=1,
        le=1_000_000,
        title="Score every",
        description="Score only every this many epochs, and the last, to save time.",
    )
    precision: Literal["auto", "fp32"] = Field(
        default="auto",
        description="auto multiplies in bf16 where the hardware has it, except in a linear model. "
        "Weights and scores are always fp32.",
    )

    @model_validator(mode="after")
    def _suits_the_optimizer(self) -> Self:
        if self.momentum and self.optimizer != "sgd":
            raise ValueError("momentum is for SGD: Adam has its own. Use 'sgd', or leave it at 0")
        if self.batch_scaling and (self.optimizer != "sgd" or self.momentum):
            raise ValueError(
                "batch_scaling holds for plain SGD only: Adam's step does not grow with the "
                "gradient, and momentum rescales it. Use optimizer 'sgd' with momentum 0"
            )
        if self.warmup_epochs >= self.max_epochs:
            raise ValueError("warmup_epochs must be less than max_epochs")
        return self


class EarlyStopping(Spec):
    """When to stop, and which epoch to keep."""

    model_config = ConfigDict(title="Early stopping")

    monitor: Literal["calibrated_loss", "loss", "error"] = Field(
        default="calibrated_loss", description="The validation figure that picks the best epoch."
    )
    patience: int = Field(
        default=16, ge=1, le=1_000_000, description="Stop after this many epochs with no new best."
    )
    soften: bool = Field(
        default=False,
        description="Divide the kept output layer by the epoch's temperature, if that is above 1. "
        "Overconfident networks make a better ensemble once softened.",
    )


class Inputs(Spec):
    """More ways for the network to see a table's numbers."""

    bins: int = Field(
        default=0,
        ge=0,
        le=256,
        description="Also feed each number as up to this many ramps, one across each bin.",
    )
    edges: Literal["quantile", "tree"] = Field(
        default="quantile", description="tree puts the edges where the target changes most."
    )

    @field_validator("bins")
    @classmethod
    def _not_one(cls, bins: int) -> int:
        if bins == 1:
            raise ValueError("one bin cuts nothing. Use 0, or 2 or more")
        return bins


class RowChoice(Spec):
    """Which of the non-test rows to train on."""

    model_config = ConfigDict(title="Rows")

    share: float = Field(default=1.0, gt=0, le=1, description="Of the training rows.")
    folds: int = Field(
        default=1,
        ge=1,
        le=100,
        description="Above 1, pool the train and validation rows and cut them into folds.",
    )
    fold: int = Field(default=0, ge=0, description="The fold to validate on, counted from 0.")

    @model_validator(mode="after")
    def _fold_exists(self) -> Self:
        if self.fold >= self.folds:
            raise ValueError("fold must be less than folds")
        return self


class RunSpec(Spec):
    """One network and how to train it."""

    seed: int = Field(
        default=0,
        ge=0,
        lt=2**53,
        description="Decides the initial weights, the batch order and every random bit.",
    )
    network: NetworkSpec = Mlp()
    training: Training = Field(default_factory=Training, validate_default=True, title="Training")
    early_stopping: EarlyStopping = EarlyStopping()
    regularizers: tuple[RegularizerSpec, ...] = ()
    inputs: Inputs = Inputs()
    rows: RowChoice = RowChoice()

    @property
    def pack_key(self) -> Hashable:
        """Runs can share a pack when this is equal. Everything else may differ by member."""
        shared = {"batch_size", "optimizer", "beta2", "score_every", "precision"}
        return (
            self.network,
            self.inputs,
            self.rows,
            *self.training.model_dump(include=shared).values(),
        )

    @field_validator("training")
    @classmethod
    def _choose_rate(cls, training: Training, info: ValidationInfo) -> Training:
        """At Adam's usual rate, the others would still be far from fitted at the epoch limit."""
        if "learning_rate" in training.model_fields_set:
            return training
        if training.optimizer == "sgd":
            rows = training.batch_size if training.batch_scaling else 1
            rate = float(f"{0.05 * (1 - training.momentum) / rows:.3g}")
        elif training.optimizer == "muon" or isinstance(info.data.get("network"), Linear):
            rate = 0.01
        else:
            return training
        return training.model_copy(update={"learning_rate": rate})

    @field_validator("regularizers")
    @classmethod
    def _each_once(cls, regularizers: tuple[RegularizerSpec, ...]) -> tuple[RegularizerSpec, ...]:
        seen = set()
        for regularizer in regularizers:
            if regularizer.type in seen:
                raise ValueError(
                    f"'{regularizer.type}' is listed twice. Give each regularizer once"
                )
            seen.add(regularizer.type)
        return regularizers

    @model_validator(mode="after")
    def _regularizers_suit_the_training(self) -> Self:
        if self.regularizer(L2).every > 1 and self.training.optimizer != "sgd":
            raise ValueError(
                "periodic l2 (every > 1) equals the penalty only under SGD. "
                "Use optimizer 'sgd', set every to 1, or use weight_decay"
            )
        if self.training.optimizer == "muon" and not isinstance(self.network, Mlp):
            raise ValueError("muon updates an MLP's hidden layers. Use 'adam' for this network")
        if self.regularizer(WeightDecay).strength * self.training.learning_rate >= 1:
            raise ValueError(
                "weight_decay's strength times the learning rate must be below 1, "
                "or each step would erase the weights"
            )
        if (
            self.training.optimizer == "muon"
            and (l1 := self.regularizer(L1)).strength
            and l1.method == "proximal"
        ):
            raise ValueError(
                "proximal l1 needs a step size for each weight, which muon lacks. Use method 'sign'"
            )
        if self.regularizer(DenseSparseDense).sparsity and self.training.max_epochs < 3:
            raise ValueError("dense_sparse_dense has three phases, so max_epochs must be 3 or more")
        return self

    def dropout_rate(self, layer: int) -> float:
        """Layer 0 is the input, which is all that a linear model has to drop."""
        dropout = self.regularizer(Dropout)
        if layer:
            return dropout.rate
        return dropout.input_rate or (dropout.rate if isinstance(self.network, Linear) else 0)

    def regularizer(self, kind: type[R]) -> R:
        """This run's settings of a regularizer: the neutral ones, if it was not asked for."""
        return next((r for r in self.regularizers if isinstance(r, kind)), None) or kind.neutral()
