"""Code where a tensor's weights are, and their signs, by logistic models of their surroundings."""

from math import prod

import numpy as np

from justright.compress.logistic import CHANCES, EVEN, UNIT, Logistic
from justright.compress.stream import Flags, Integers, Stream
from justright.compress.walk import Signs, Walk

_LEAST_ODDS = EVEN - 10 * UNIT
_SHARES = CHANCES[_LEAST_ODDS : EVEN + 4 * UNIT : UNIT]
_WORK_PER_DIAGONAL, _WORK_PER_PLACE = 2048, 8

# Of the features in walk.py, for places and for signs. They were fitted on pruned MNIST networks.
_USUAL_FACTORS = {
    "flat": ([0, 5, 2, 2, 0, 0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 4, 0, 6, 0, 0, 0]),
    "kernels": ([-1, 3, 4, 2, 0, 1, 2, 5, 0, -2, 5], [0, 0, 0, 1, 0, -2, 7, 25, 13, -3]),
    "image": ([-15, -1, 1, -1, 1, 4, 5, 12, 1, 1, 16], [0, 0, 0, 1, 0, -1, 1, 44, 26, 5]),
}


def work_for(shape: tuple[int, ...]) -> int:
    units, columns = shape[0], prod(shape[1:])
    of_places = (_WORK_PER_PLACE + units // 16) * units * columns
    return _WORK_PER_DIAGONAL * (units + columns) + of_places + units**2


def code_pattern(stream: Stream, signs: Signs) -> Signs:
    """Of (units, channels, height, width), each −1, 0 or 1."""
    stream.spend(work_for(signs.shape))
    share = np.count_nonzero(signs) / signs.size
    level = stream.below(int(_SHARES[:-1].searchsorted(share * 0.75)), len(_SHARES))
    odds, walk = _LEAST_ODDS + level * UNIT, Walk(signs.shape, _SHARES[level])
    area = prod(signs.shape[2:])
    usual = _USUAL_FACTORS["flat" if area == 1 else "kernels" if area < 64 else "image"]
    of_places, of_signs = Logistic(odds, np.array(usual[0])), Logistic(EVEN, np.array(usual[1]))
    matrix = signs.reshape(len(signs), -1)
    # The factors come first in the file, and only a whole walk can fit them.
    asked: list[tuple[Logistic, Integers, Flags]] = []

    def answer(model: Logistic, features: Integers, outcomes: Flags) -> Flags:
        if not stream.writes:
            return stream.bits(outcomes, model.chances(features))
        asked.append((model, features, outcomes))
        return outcomes

    if not stream.writes:
        of_places.code_factors(stream)
        of_signs.code_factors(stream)
    for rows, columns in walk.diagonals():
        given = matrix[rows, columns]
        if (is_kept := answer(of_places, walk.for_places(rows, columns), given != 0)).any():
            rows, columns = rows[is_kept], columns[is_kept]
            is_positive = answer(of_signs, walk.for_signs(rows, columns), given[is_kept] > 0)
            walk.tell(rows, columns, 2 * is_positive.view(np.int8) - 1)
    if stream.writes:
        for model in (of_places, of_signs):
            features, outcomes = zip(*(each[1:] for each in asked if each[0] is model), strict=True)
            model.fit(np.hstack(features), np.hstack(outcomes))
            model.code_factors(stream)
        for model, features, outcomes in asked:
            stream.bits(outcomes, model.chances(features))
    return walk.signs.reshape(signs.shape)
