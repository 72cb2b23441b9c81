"""Score a delivered model on a bound's rows."""

from collections.abc import Callable
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from justright.certificates import Evidence
from justright.certify.sample import Sample
from justright.data.arrays import Rows
from justright.data.pool import Pool
from justright.data.preprocessing import ClassTarget, Floats, NumberTargets
from justright.data.splitting import Integers
from justright.serving.inputs import ModelInputs
from justright.serving.noise import stream_noise
from justright.serving.predictor import Predictor

Poll = Callable[[], None]

_CLIP_SPREADS = 3
# Noisy weights are drawn this often for each row, so that sampling adds little to the bound.
_MOST_PASSES, _FEWEST_PASSES, _ENOUGH_IMAGE_DRAWS, _ENOUGH_TABLE_DRAWS = 30, 3, 150_000, 500_000
_DRAWS_AT_ONCE = 4096


def clip_for(target: ClassTarget | NumberTargets, asked: float | None) -> float | None:
    """By default it follows from the model's own scale, which the bound's rows did not shape."""
    if isinstance(target, ClassTarget):
        return None
    return asked or float(f"{_CLIP_SPREADS * target.unit:.2g}")


def measure(
    predictor: Predictor, pool: Pool, sample: Sample, asked_clip: float | None, poll: Poll
) -> Evidence:
    target = predictor.preprocessing.target
    clip = clip_for(target, asked_clip)
    # Seeded by the model, so that the draws are new to it, and a verification can repeat them.
    noise = stream_noise(int(predictor.info.onnx_sha256, 16))

    def some_of(x: NDArray[Any], which: Integers, part: slice) -> NDArray[Any]:
        poll()
        return x.take(which[part], axis=0)

    def total_loss(rows: Rows, passes: int) -> float:
        total, draws = 0.0, passes * len(rows.y)
        for top in range(0, draws, _DRAWS_AT_ONCE):
            which = np.arange(top, min(top + _DRAWS_AT_ONCE, draws)) % len(rows.y)
            inputs = ModelInputs(len(which), partial(some_of, rows.x, which), [])
            outputs = predictor.outputs(inputs, noise=noise)
            total += _losses(outputs, rows.y[which], target, clip).sum()
        return total / passes

    counted = pool.rows(predictor.preprocessing, sample.counted)
    units, rows = len(sample.counted), len(sample.counted) + len(sample.repeats)
    passes = _passes(units, pool.info.is_images) if predictor.noise_width else 1
    on_units, on_repeats = total_loss(counted, passes), 0.0
    if rows > units:
        on_repeats = total_loss(pool.rows(predictor.preprocessing, sample.repeats), 1)
    guess = _best_constant(counted.y, target)
    return Evidence(
        units=units,
        rows=rows,
        unit_error=on_units / units,
        row_error=(on_units + on_repeats) / rows,
        guessing_error=_losses(guess, counted.y, target, clip).mean(),
        clip=clip,
        clip_unit=" standard deviations" if clip and guess.shape[1] > 1 else "",
        draws=passes * units if predictor.noise_width else None,
    )


def _passes(units: int, is_images: bool) -> int:
    enough = _ENOUGH_IMAGE_DRAWS if is_images else _ENOUGH_TABLE_DRAWS
    return min(max(ceil(enough / units), _FEWEST_PASSES), _MOST_PASSES)


def _losses(
    outputs: NDArray[Any], y: NDArray[Any], target: ClassTarget | NumberTargets, clip: float | None
) -> Floats:
    """Of each row. A label of -1 is no class, and so always wrong."""
    if isinstance(target, ClassTarget):
        return np.asarray(outputs.argmax(axis=1) != y, np.float64)
    misses = np.abs(outputs - target.in_units(y)) / list(target.spreads.values())
    return np.asarray((misses.mean(axis=1) * target.unit).clip(max=clip))


def _best_constant(y: NDArray[Any], target: ClassTarget | NumberTargets) -> NDArray[Any]:
    """As one row of a model's outputs: the commonest class, or the median."""
    if isinstance(target, ClassTarget):
        return np.bincount(y[y >= 0], minlength=1)[None]
    return target.in_units(np.median(y, axis=0, keepdims=True))
