"""What the regularizers did to a run's kept weights, in a few lines."""

from collections.abc import Iterator

from justright.results import TrainResult
from justright.views import Job

_COLUMNS_NAMED = 20


def describe_effects(job: Job) -> Iterator[str]:
    if not isinstance(job.result, TrainResult):
        return
    best, outcome = job.result.best, job.runs[0].outcome
    yield (
        f"Weights: norm {best.weight_norm:.4g}, {best.distance_from_init:.4g} from the start, "
        f"{best.zero_share:.1%} exactly zero, penalty {best.penalty:.4g}"
    )
    if l2 := job.result.l2_equivalents:
        decay = f", decay per step {l2.decay_per_step:.3g}" if l2.decay_per_step else ""
        yield f"L2 equals: β {l2.beta:.3g}, torch's weight_decay {l2.weight_decay:.3g}{decay}"
    columns = (outcome.column_weights if outcome else None) or {}
    kept = [name for name, weight in columns.items() if weight]
    if len(kept) < len(columns):
        names = ", ".join(kept[:_COLUMNS_NAMED]) + (", …" if len(kept) > _COLUMNS_NAMED else "")
        yield f"Columns that survived, {len(kept)} of {len(columns)}: {names or 'none'}"
