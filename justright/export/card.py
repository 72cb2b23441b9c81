"""The model card: what a model is, how it was calibrated, and how to use its bundle."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from justright.compression import ratio_text
from justright.models import ModelInfo, TemperatureCalibration

_MOST_LISTED = 100

_USE = """\
## Use

```python
from justright.serving.predictor import Predictor

model = Predictor.load("model.zip")
print(model.predict_file("{example}").records())
```

That needs neither torch nor a server. With ONNX Runtime alone, feed `x` to `model.onnx`: {x}. \
Its outputs are {outputs}. justright's docs/models.md describes every file.
"""


def model_card(model: ModelInfo) -> str:
    is_table = model.takes == "table"
    use = _USE.format(
        example="rows.csv" if is_table else "photo.jpg",
        x=(
            f"float32 rows of {model.input_shape[0]} inputs, made as `preprocessing.json` says"
            if is_table
            else f"uint8 images with channels, height and width {tuple(model.input_shape)}"
        ),
        outputs=(
            "`probabilities` and `uncalibrated`, in the order of the classes in `model.json`"
            if model.classes
            else "`values`, `lower` and `upper`, in the targets' units"
        ),
    )
    return "\n".join(
        [*_what_it_is(model), *_certificate(model), "", *_held_out_figures(model), "", use]
    )


def _what_it_is(model: ModelInfo) -> Iterator[str]:
    networks = Counter(member.spec.network.type for member in model.members)
    regularizers = sorted({r.type for member in model.members for r in member.spec.regularizers})
    yield f"# Model {model.id}\n"
    yield f"- Dataset: {_text(model.dataset_name)}, with the id {model.dataset_id}"
    yield f"- Task: {model.task} of {_texts(model.targets)}"
    if model.classes:
        yield f"- Classes: {_texts(model.classes)}"
    if model.features:
        yield f"- Columns that a row needs: {_texts(model.features)}"
    yield f"- Networks: {', '.join(f'{count} × {kind}' for kind, count in networks.items())}"
    yield f"- Parameters: {model.parameters:,}"
    if file := model.compressed:
        yield (
            f"- Compressed: decoded from a file of {file.bytes:,} bytes, which is "
            f"{ratio_text(file.ratio)} smaller than the original's parameters"
        )
        if file.bound_text:
            yield f"- {file.bound_text}"
    elif not model.certificate or model.certificate.method == "hold_out":
        yield f"- Regularizers: {', '.join(['early stopping', *regularizers])}"
    yield f"- Made: {model.created_at:%Y-%m-%d}"
    yield f"- SHA-256 of `model.onnx`: {model.onnx_sha256}"


def _certificate(model: ModelInfo) -> Iterator[str]:
    if not (certificate := model.certificate):
        return
    yield f"\n## Certificate\n\n{certificate.statement} Method: {certificate.title}.\n"
    yield from (f"- {assumption}" for assumption in certificate.assumptions)
    if certificate.evidence.draws:
        yield "- `model.onnx` also needs `weight_noise`: new standard normal values for each row."
    yield "\n`justright verify model.zip DATA` works `certificate.json` out again."


def _held_out_figures(model: ModelInfo) -> Iterator[str]:
    calibration = model.calibration
    yield "## Calibration\n"
    yield (
        f"These figures come from {calibration.rows:,} held-out rows, which also chose the epochs, "
        "so they flatter the model. Report only its test score, from "
        f"`justright test {model.id}`. None of them holds for data from another source.\n"
    )
    if isinstance(calibration, TemperatureCalibration):
        yield f"The temperature is {calibration.temperature:.3g}.\n"
        yield "| | Log loss | Brier | ECE | Overconfidence gap |\n|---|---|---|---|---|"
        for title, each in (("Before", calibration.before), ("After", calibration.after)):
            figures = (each.loss, each.brier, each.ece, each.overconfidence_gap)
            yield f"| {title} | {' | '.join(f'{figure:.4f}' for figure in figures)} |"
    else:
        yield "Approximate 90% intervals:\n"
        for target in calibration.targets:
            covers = "" if target.coverage is None else f", which covered {target.coverage:.1%}"
            yield f"- {_text(target.target)}: ±{target.half_width:.4g}{covers}"
    if gain := model.ensemble:
        yield (
            f"\nBefore calibration, the ensemble's loss is {gain.loss:.4g}, and its members' mean "
            f"is {gain.members_mean_loss:.4g}. The best member has {gain.best_member_loss:.4g} on "
            f"rows where the ensemble has {gain.loss_on_best_members_rows:.4g}."
        )
    for warning in model.warnings:
        yield f"\n{warning}"


def _texts(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(map(_text, names[:_MOST_LISTED])) + (f" and {more:,} more" if more > 0 else "")


def _text(name: str) -> str:
    """A user's text as a code span, which Markdown takes for neither markup nor HTML."""
    fence = "`" * (1 + max(map(len, re.findall("`+", name)), default=0))
    return f"{fence} {' '.join(name.split())} {fence}"
