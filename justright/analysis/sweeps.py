"""A study's table as lines: loss against a strength, the parameters or the training rows."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from justright.findings import SettingScore, Sweep
from justright.spec.paths import value_at
from justright.spec.regularizers import MaxNorm
from justright.spec.runs import RunSpec

_FIGURES = ("score", "score_low", "score_high", "train_loss", "val_loss")
_SIZES = {"network.hidden", "network.width", "network.blocks", "network.type"}

Points = list[tuple[float, SettingScore]]


def axis_of(path: str) -> str:
    return "parameters" if path in _SIZES else "train_rows" if path == "rows.share" else path


def sweeps(table: Sequence[SettingScore], specs: Mapping[str, RunSpec]) -> Iterator[Sweep]:
    """A line through each set of settings that differ in one thing only. `specs` is by label."""
    usable = [row for row in table if row.usable_runs]
    for axis in sorted({axis_of(path) for row in usable for path in row.setting}):
        points = [(x, row) for row in usable if (x := _x(axis, row, specs[row.label])) is not None]
        lines: defaultdict[str, Points] = defaultdict(list)
        for x, row in points:
            held = {path: value for path, value in row.setting.items() if axis_of(path) != axis}
            lines[json.dumps(held)].append((x, row))
        drawn = [_sweep(axis, json.loads(held), line) for held, line in lines.items() if line[1:]]
        yield from sorted(drawn, key=lambda sweep: (len(sweep.held or {}), str(sweep.held)))
        # Random draws differ in everything at once, so they make no line.
        scattered = [(x, row) for x, row in points if axis in map(axis_of, row.setting)]
        if not drawn and len({x for x, _ in scattered}) > 1:
            yield _sweep(axis, None, scattered)


def _x(axis: str, row: SettingScore, spec: RunSpec) -> float | None:
    value = value_at(spec, axis) if "." in axis else getattr(row, axis)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if is_number and value != MaxNorm.neutral().limit else None


def _sweep(axis: str, held: dict[str, Any] | None, points: Points) -> Sweep:
    x, rows = zip(*sorted(points, key=lambda point: point[0]), strict=True)
    figures = {name: [getattr(row, name) for row in rows] for name in _FIGURES}
    return Sweep(axis=axis, held=held, x=list(x), labels=[row.label for row in rows], **figures)
