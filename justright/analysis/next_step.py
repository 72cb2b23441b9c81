"""The job to try after a run with a given diagnosis."""

from typing import Any

from justright.data.info import DatasetInfo
from justright.findings import Fit
from justright.spec.jobs import TrainJob
from justright.spec.labels import simplified
from justright.spec.networks import Linear, Mlp, ResNet
from justright.spec.paths import usual_rate
from justright.spec.runs import RowChoice, RunSpec
from justright.spec.study import StudyJob

# Past these, a suggestion might not fit a worker, and size is seldom what is missing.
_WIDEST_MLP, _WIDEST_RESNET = 256, 32
_MOST_EPOCHS = 1_000_000
# A rate this many times off the optimizer's usual one is the first suspect.
_FAR_OFF = 9


def next_step(label: Fit, run: RunSpec, dataset: DatasetInfo) -> tuple[str, TrainJob | StudyJob]:
    """A few words for a button, and the job that it submits."""
    same: dict[str, Any] = {**dict(run), "rows": RowChoice(share=run.rows.share)}
    same["dataset_id"] = dataset.id
    if label == "overfit":
        return "Compare regularizers", StudyJob(**same)
    if label == "just_right":
        return "See whether a regularizer helps", StudyJob(**same)
    if label == "still_improving":
        epochs = min(3 * run.training.max_epochs, _MOST_EPOCHS)
        advice, changes = f"Train for up to {epochs:,} epochs", _training(run, max_epochs=epochs)
    elif label == "diverged":
        advice, changes = _at_rate(run, min(run.training.learning_rate / 10, usual_rate(run)))
    elif remedy := _more_freedom(run):
        advice, changes = remedy
    else:
        return "See whether more rows would help", StudyJob(**same, preset="learning_curve")
    return advice, TrainJob(**same | changes)


def _more_freedom(run: RunSpec) -> tuple[str, dict[str, Any]] | None:
    """Lift the likeliest cause of underfitting."""
    network, rate, usual = run.network, run.training.learning_rate, usual_rate(run)
    if simplified(run).regularizers:
        return "Train without the regularizers", {"regularizers": ()}
    if isinstance(network, Linear):
        training = run.training.model_dump(exclude={"learning_rate"})
        return "Train an MLP", {"network": Mlp(), "training": training, "regularizers": ()}
    if not usual / _FAR_OFF < rate < usual * _FAR_OFF:
        return _at_rate(run, usual)
    if isinstance(network, Mlp) and min(network.hidden) < _WIDEST_MLP:
        hidden = tuple(max(width, min(max(2 * width, 64), _WIDEST_MLP)) for width in network.hidden)
        return "Train a wider network", {"network": network.model_copy(update={"hidden": hidden})}
    if isinstance(network, ResNet) and network.width <= _WIDEST_RESNET:
        wider = network.model_copy(update={"width": 2 * network.width})
        return "Train a wider network", {"network": wider}
    return None


def _at_rate(run: RunSpec, rate: float) -> tuple[str, dict[str, Any]]:
    rate = float(f"{rate:.3g}") or run.training.learning_rate
    return f"Train at a learning rate of {rate:g}", _training(run, learning_rate=rate)


def _training(run: RunSpec, **changes: Any) -> dict[str, Any]:
    return {"training": {**run.training.model_dump(), **changes}}
