"""Dotted paths into a run's spec, such as `training.learning_rate` or `dropout.rate`."""

from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from justright.spec.networks import NetworkSpec
from justright.spec.regularizers import RegularizerBase, RegularizerSpec
from justright.spec.runs import RunSpec


def _by_type(union: Any) -> dict[str, Any]:
    return {kind.model_fields["type"].default: kind for kind in get_args(get_args(union)[0])}


REGULARIZERS: dict[str, type[RegularizerBase]] = _by_type(RegularizerSpec)
NETWORKS: dict[str, type[BaseModel]] = _by_type(NetworkSpec)


def _all_fields() -> dict[str, FieldInfo]:
    parts = [
        *((name, type(part)) for name, part in RunSpec() if isinstance(part, BaseModel)),
        *(("network", kind) for kind in NETWORKS.values()),
        *REGULARIZERS.items(),
    ]
    return RunSpec.model_fields | {
        f"{prefix}.{name}": field
        for prefix, kind in parts
        for name, field in kind.model_fields.items()
        if name != "type" or prefix == "network"
    }


FIELDS = _all_fields()


def run_of(job: RunSpec) -> RunSpec:
    """The part of a job's spec that says how one network is trained."""
    return RunSpec(**{name: getattr(job, name) for name in RunSpec.model_fields})


def usual_rate(run: RunSpec) -> float:
    """The learning rate that the spec picks when none is given."""
    training = run.training.model_dump(exclude={"learning_rate"})
    unset = RunSpec.model_validate({"network": run.network, "training": training})
    return unset.training.learning_rate


def with_values(run: RunSpec, values: Mapping[str, Any]) -> RunSpec:
    """A checked copy. A regularizer that is not listed is added, at its defaults."""
    spec = run.model_dump(mode="json")
    if {"training.optimizer", "network.type"} & set(values) and (
        run.training.learning_rate == usual_rate(run)
    ):
        del spec["training"]["learning_rate"]  # so that each gets the rate that suits it
    # Whole parts and the network's type first, since they replace the fields inside them.
    for path in sorted(values, key=lambda path: ("." in path, path != "network.type")):
        part, _, name = path.partition(".")
        value = values[path]
        if not name:
            spec = RunSpec.model_validate({**spec, part: value}).model_dump(mode="json")
        elif part in REGULARIZERS:
            listed = {each["type"]: each for each in spec["regularizers"]}
            listed.setdefault(part, {"type": part})[name] = value
            spec["regularizers"] = list(listed.values())
        elif path == "network.type" and value != spec[part]["type"]:
            spec[part] = {"type": value}
        elif path == "network.hidden" and isinstance(value, int):
            spec[part][name] = [value] * len(spec[part].get(name, [0]))
        else:
            spec[part][name] = value
    return RunSpec.model_validate(spec)


def value_at(run: RunSpec, path: str) -> Any:
    """None if the run has no such field. An absent regularizer has its neutral values."""
    part, _, name = path.partition(".")
    owner = run.regularizer(REGULARIZERS[part]) if part in REGULARIZERS else getattr(run, part)
    return getattr(owner, name, None)
