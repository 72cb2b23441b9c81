"""A job's spec with some of it changed."""

from collections.abc import Mapping
from typing import Any

from justright.spec.jobs import JobSpec
from justright.spec.paths import REGULARIZERS, usual_rate
from justright.spec.runs import RunSpec


def changed_fields(spec: JobSpec, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Unchecked. Objects are merged, null gives the default, and a regularizer's name finds it."""
    fields = spec.model_dump(mode="json")
    if isinstance(spec, RunSpec) and spec.training.learning_rate == usual_rate(spec):
        del fields["training"]["learning_rate"]  # so that another optimizer gets its own
    by_name = {name: change for name, change in changes.items() if name in REGULARIZERS}
    if by_name:
        listed = {each["type"]: each for each in fields.get("regularizers") or []}
        fields["regularizers"] = [
            {"type": name, **each} if isinstance(each, dict) else each
            for name, each in _merged(listed, by_name).items()
        ]
    return _merged(fields, {name: changes[name] for name in changes if name not in by_name})


def _merged(fields: Any, changes: Mapping[str, Any]) -> dict[str, Any]:
    # Another type of network or lesson has other fields.
    is_kept = isinstance(fields, dict) and changes.get("type") in (None, fields.get("type"))
    merged = dict(fields) if is_kept else {}
    for name, change in changes.items():
        if change is None:
            merged.pop(name, None)
        else:
            merged[name] = _merged(merged.get(name), change) if isinstance(change, dict) else change
    return merged
