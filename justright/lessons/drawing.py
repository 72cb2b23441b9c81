"""From arrays to the plain data of a chart."""

import numpy as np
from numpy.typing import ArrayLike

from justright.results import Axis, Colour, Series, Style

EPOCH = Axis(title="Epoch")


def series(name: str, x: ArrayLike, y: ArrayLike, colour: Colour, style: Style = "line") -> Series:
    x, y = np.asarray(x).tolist(), np.asarray(y).tolist()
    return Series.model_validate({"name": name, "x": x, "y": y, "colour": colour, "style": style})
