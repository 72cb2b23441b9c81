"""Every regularizer, in the order in which they act."""

from typing import Any

from justright.engine.pack import Pack
from justright.engine.regularizers.augment import Augment
from justright.engine.regularizers.averaging import WeightAveraging
from justright.engine.regularizers.base import Regularizer
from justright.engine.regularizers.dropout import Dropout
from justright.engine.regularizers.max_norm import MaxNorm
from justright.engine.regularizers.noise import InputNoise, WeightNoise
from justright.engine.regularizers.shrinkage import L2, ShrinkToInit, WeightDecay
from justright.engine.regularizers.sparsity import L1, DenseSparseDense
from justright.engine.regularizers.targets import LabelSmoothing, Mixup

# The order is fixed, so the order of a spec's list does not matter. Decay follows the penalties,
# whose gradients are taken before it, and the average is taken after every projection.
REGULARIZERS: tuple[type[Regularizer[Any]], ...] = (
    Augment,
    Mixup,
    LabelSmoothing,
    InputNoise,
    Dropout,
    WeightNoise,
    L2,
    ShrinkToInit,
    L1,
    WeightDecay,
    DenseSparseDense,
    MaxNorm,
    WeightAveraging,
)


def build_regularizers(pack: Pack) -> list[Regularizer[Any]]:
    """Those that some member asked for."""
    asked = {type(spec) for member in pack.members for spec in member.spec.regularizers}
    return [kind(pack) for kind in REGULARIZERS if kind.spec in asked]
