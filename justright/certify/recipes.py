"""What a certify job tries, and how it trains. Only the kind and the amount of data have a say."""

from math import ceil
from typing import Any

from pydantic import ValidationError

from justright.certify.sizes import FEWEST_UNITS, sizes_for
from justright.data.info import DatasetInfo
from justright.errors import InvalidInput
from justright.spec.certify import CertifyJob, Method
from justright.spec.networks import LeNet5, Linear, Mlp, NetworkSpec, Pretrained, ResNet
from justright.spec.runs import RunSpec, Training

_SCORED_EPOCHS = 25
_POSTERIOR_RATE = 0.0001  # any more, and its own noise makes up most of KL(Q‖P)
_SMALLEST_SHIFTED_SIDE = 16


def shares_of_delta(spec: CertifyJob) -> dict[Method, float]:
    """The methods to run. Shrinkage is PAC-Bayes with less freedom, so `best` leaves it out."""
    if spec.method != "best":
        return {spec.method: 1.0}
    if spec.is_data_free:
        return {"bit_count": 0.5, "pac_bayes": 0.5}
    return {"hold_out": 0.9, "pac_bayes": 0.1}


def first_run(spec: CertifyJob, dataset: DatasetInfo) -> RunSpec:
    """The one that the settings are for: a learnt prior's, or else that on the bound's rows."""
    _check_possible(spec, dataset)
    sizes = sizes_for(spec, _unit_count(dataset))
    network = spec.network or _network(spec, dataset.is_images)
    training = _changed(_training(spec, network, sizes.learnt or sizes.bound), spec)
    regularizers: Any = spec.regularizers
    if regularizers is None:
        regularizers = [] if spec.is_data_free else _regularizers(network, dataset)
    fields = {"network": network, "training": training, "regularizers": regularizers}
    if training["schedule"] != "constant":
        # The falling rate gains most at its end, which patience would cut off.
        fields["early_stopping"] = {"patience": training["max_epochs"]}
    try:
        return RunSpec.model_validate({"seed": spec.seed, **fields})
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InvalidInput(f"With the {network.type} that it would train: {problem}.") from error


def posterior_run(spec: CertifyJob, first: RunSpec, units: int) -> RunSpec:
    """A learnt prior leaves little to learn. The bound is the only regularizer."""
    training = first.training
    if not spec.is_data_free:
        batch_size = min(256, units)
        epochs = min(_epochs(300, batch_size, units, 2, 30), training.max_epochs)
        training = _falling(epochs, batch_size, _POSTERIOR_RATE)
    training = training.model_copy(update={"precision": "fp32"})
    return RunSpec(seed=spec.seed, network=first.network, training=training)


def why_no_bound(dataset: DatasetInfo) -> str | None:
    if dataset.split_by != "time":
        return None
    return (
        f"{dataset.name} is split by time. A bound needs rows that are a random sample of what "
        "is to come, and rows in time order are not."
    )


def _check_possible(spec: CertifyJob, dataset: DatasetInfo) -> None:
    if reason := why_no_bound(dataset):
        raise InvalidInput(f"{reason} If time does not matter, split it at random.")
    if (units := _unit_count(dataset)) < FEWEST_UNITS:
        raise InvalidInput(
            f"{dataset.name} has {units} different non-test rows or groups, and a certificate "
            f"needs {FEWEST_UNITS}. Add rows."
        )
    if spec.clip and dataset.task == "classification":
        raise InvalidInput(
            f"clip limits a regression's error, and {dataset.name} has classes. Leave it out."
        )
    if spec.prior == "learnt" or spec.method == "bit_count":
        return
    if isinstance(spec.network, ResNet):
        raise InvalidInput(
            "resnet keeps statistics of the rows that it trains on, which a data-free prior "
            "cannot cover. Use 'lenet5', a learnt prior, or the method bit_count."
        )
    if spec.training_changes.get("optimizer", "adam") != "adam":
        raise InvalidInput(
            "With a data-free prior, Adam trains the noisy network. Leave the optimizer out, or "
            "use a learnt prior or the method bit_count."
        )
    if spec.regularizers:
        raise InvalidInput(
            "With a data-free prior, the bound itself regularizes the noisy network. "
            "Leave the regularizers out, or use a learnt prior or the method bit_count."
        )


def _unit_count(dataset: DatasetInfo) -> int:
    return dataset.units or dataset.splits.train + dataset.splits.validation


def _network(spec: CertifyJob, is_images: bool) -> NetworkSpec:
    if spec.is_data_free:
        return LeNet5(filters=(8, 16), units=0) if is_images else Mlp(hidden=(32,))
    return LeNet5() if is_images else Mlp(hidden=(128,) * 3, activation="silu", input_scale=True)


def _training(spec: CertifyJob, network: NetworkSpec, rows: int) -> Training:
    batch_size = 64 if rows < 5000 else 128 if rows < 25_000 else 256
    if isinstance(network, Pretrained):
        return _falling(_epochs(300, 32, rows, 2, 10), 32, 0.003)
    if spec.is_data_free:
        return _falling(_epochs(6000, batch_size, rows, 10, 200), batch_size, 0.003)
    if isinstance(network, Mlp | Linear):
        return _falling(_epochs(3000, batch_size, rows, 10, 60), batch_size, 0.01)
    return _falling(_epochs(6000, min(batch_size, 128), rows, 10, 40), min(batch_size, 128), 0.002)


def _changed(recipe: Training, spec: CertifyJob) -> dict[str, Any]:
    """The recipe's rate is for Adam, and how often it scores follows the epochs."""
    changes = spec.training_changes
    usual = _falling(
        changes.get("max_epochs", recipe.max_epochs), recipe.batch_size, recipe.learning_rate
    ).model_dump()
    if changes.get("optimizer", "adam") != "adam":
        del usual["learning_rate"]
    return usual | changes


def _regularizers(network: NetworkSpec, dataset: DatasetInfo) -> list[dict[str, Any]]:
    chosen: list[dict[str, Any]] = [{"type": "weight_decay", "strength": 0.1}]
    if not isinstance(network, Linear):
        chosen.append({"type": "dropout", "rate": 0.2 if dataset.is_images else 0.1})
    is_large = dataset.is_images and min(dataset.input_shape[1:]) >= _SMALLEST_SHIFTED_SIDE
    if is_large and dataset.task == "classification":
        chosen.append({"type": "augment"})
    return chosen


def _epochs(steps: int, batch_size: int, rows: int, fewest: int, most: int) -> int:
    return min(max(ceil(steps * batch_size / rows), fewest), most)


def _falling(epochs: int, batch_size: int, rate: float) -> Training:
    return Training(
        max_epochs=epochs,
        batch_size=batch_size,
        learning_rate=rate,
        schedule="cosine",
        score_every=max(1, epochs // _SCORED_EPOCHS),
    )
