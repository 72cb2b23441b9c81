"""An L2 strength, converted to the conventions of other papers and tools."""

from justright.curve import L2Equivalents
from justright.spec.regularizers import L2
from justright.spec.runs import RunSpec


def l2_equivalents(run: RunSpec, train_rows: int) -> L2Equivalents | None:
    """None for a run without an L2 penalty."""
    weight_decay = run.regularizer(L2).strength / train_rows
    if not weight_decay:
        return None
    training = run.training
    rate = training.learning_rate
    if training.batch_scaling:
        rate *= min(training.batch_size, train_rows)
    decay = rate * weight_decay / (1 - training.momentum) if training.optimizer == "sgd" else None
    return L2Equivalents(beta=weight_decay / 2, weight_decay=weight_decay, decay_per_step=decay)
