"""What tells the runs of a job apart: each one's setting, and a label for it."""

import json
from typing import Any

from justright.spec.networks import Mlp
from justright.spec.paths import FIELDS, REGULARIZERS, run_of, value_at
from justright.spec.regularizers import Augment, Dropout, RegularizerBase, WeightDecay
from justright.spec.runs import RunSpec

BASELINE_LABEL = "Early stopping alone"

_PLAIN_PATHS = [
    path
    for path in FIELDS
    if "." in path and path.split(".")[0] not in REGULARIZERS and not path.startswith("rows.fold")
]


def baseline_of(job: RunSpec) -> RunSpec:
    """The job's own network and training, with no regularizer."""
    return run_of(job).model_copy(update={"regularizers": ()})


def simplified(run: RunSpec) -> RunSpec:
    """Runs that train alike become equal: regularizers that do nothing go, and the rest sort."""
    acting = sorted(filter(_acts, run.regularizers), key=lambda regularizer: regularizer.type)
    return run.model_copy(update={"regularizers": tuple(acting)})


def _acts(regularizer: RegularizerBase) -> bool:
    if isinstance(regularizer, Dropout) and regularizer.input_rate:
        return True
    if isinstance(regularizer, Augment) and (regularizer.flip or regularizer.cutout):
        return True
    strength, none = regularizer.off
    return bool(getattr(regularizer, strength) != none)


def setting_of(run: RunSpec, baseline: RunSpec) -> dict[str, Any]:
    """How a run differs from the baseline, its seed and fold aside, by dotted path."""
    setting = {}
    for regularizer in simplified(run).regularizers:
        strength, _ = regularizer.off
        changed = regularizer.model_dump(exclude_defaults=True)
        for name, value in {strength: getattr(regularizer, strength), **changed}.items():
            setting[f"{regularizer.type}.{name}"] = value
    same_type = run.network.type == baseline.network.type
    of_another_type = type(run.network)().model_dump()
    for path in _PLAIN_PATHS:
        part, name = path.split(".")
        value, usual = value_at(run, path), value_at(baseline, path)
        if part == "network" and name != "type" and not same_type:
            usual = of_another_type.get(name, value)
        if value != usual:
            setting[path] = list(value) if isinstance(value, tuple) else value
    return setting


def label_of(setting: dict[str, Any]) -> str:
    """Such as 'Dropout 0.3 + L2 10'. Different settings get different labels."""
    return " + ".join(_label(path, value) for path, value in setting.items()) or BASELINE_LABEL


def recipe_label(run: RunSpec) -> str:
    """A setting of an auto job, which has no baseline to differ from."""
    network, training, inputs = run.network, run.training, run.inputs
    dropout, augment = run.regularizer(Dropout), run.regularizer(Augment)
    parts = [
        f"MLP {len(network.hidden)}×{network.hidden[0]}"
        if isinstance(network, Mlp)
        else network.type,
        inputs.bins and f"{inputs.bins} {inputs.edges} bins",
        f"{training.optimizer.capitalize()} {training.learning_rate:g}",
        f"{training.max_epochs} epoch{'s' * (training.max_epochs > 1)}",
        dropout.rate and f"dropout {dropout.rate:g}",
        f"decay {run.regularizer(WeightDecay).strength:g}",
        augment.shift != 0 and ("shifts and flips" if augment.flip else "shifts"),
    ]
    return ", ".join(part for part in parts if isinstance(part, str))


def _label(path: str, value: Any) -> str:
    part, name = path.split(".")
    words = name.replace("_", " ")
    if path == "rows.share":
        return f"{value * 100:.12g}% of the rows"
    if path == "network.type":
        return f"Network {value}"
    if part not in REGULARIZERS:
        return f"{words.capitalize()} {_text(value)}"
    kind = REGULARIZERS[part]
    title = kind.model_config.get("title") or kind.__name__
    if name != kind.off[0]:
        return f"{title} {words} {_text(value)}"
    return title if value is None else f"{title} {_text(value)}"


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "-".join(map(_text, value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value if isinstance(value, str) else json.dumps(value)
