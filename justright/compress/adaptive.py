"""Code symbols whose chances are learnt on the way."""

from functools import lru_cache
from itertools import product

import numpy as np
from scipy.special import gammaln

from justright.compress.stream import Flags, Floats, Integers, Stream

_STEEPNESS = (0, 2, 4, 6, 9, 14, 24, 64)
_TRUST = (2, 16, 128)


def code_adaptively(stream: Stream, symbols: Integers, prior: Floats) -> Integers:
    """Each stretch is coded by the prior's counts plus those of the stretches before it."""
    counts, coded, start = prior.copy(), np.empty(len(symbols), np.int32), 0
    while start < len(symbols):
        stretch = slice(start, start := start + 1 + start // 8)
        coded[stretch] = stream.symbols(symbols[stretch], counts)
        counts += np.bincount(coded[stretch], minlength=len(counts))
    return coded


def code_falling(stream: Stream, symbols: Integers, size: int) -> Integers:
    """For symbols below `size`, the larger of which tend to be the rarer."""
    if size == 1 or not len(symbols):
        return np.zeros(len(symbols), np.int32)
    priors = _priors(size)
    stream.spend(priors.size)
    counts = np.bincount(symbols, minlength=size)
    used, totals = np.flatnonzero(counts), priors.sum(axis=1)
    likelihood = (gammaln(priors[:, used] + counts[used]) - gammaln(priors[:, used])).sum(axis=1)
    likelihood -= gammaln(totals + len(symbols)) - gammaln(totals)
    best = int(likelihood.round(6).argmax())
    return code_adaptively(stream, symbols, priors[stream.below(best, len(priors))])


@lru_cache(64)
def _priors(size: int) -> Floats:
    """From flat to steep, each with more or less trust. It needs only exact arithmetic."""
    priors = []
    for steepness, trust in product(_STEEPNESS, _TRUST):
        fall = 1 / (1 + steepness / 8 * np.arange(size) / size)
        shape = np.square(np.square(np.square(fall)))
        priors.append(shape * (trust / shape.cumsum()[-1]))
    return np.array(priors)


def code_flags(stream: Stream, flags: Flags, context: str, hints: Flags | None = None) -> Flags:
    """Next to free if all are raised, or none, or just those that are hinted at."""
    hints = np.ones(len(flags), np.bool_) if hints is None else hints
    coded = hints.copy()
    if stream.flag(np.array_equal(flags, hints), (context, "as hinted"), 0.7):
        return coded
    for hint in (True, False):
        if not len(group := flags[hints == hint]):
            continue
        if stream.flag(group.all() or not group.any(), (context, hint, "alike"), 0.3):
            coded[hints == hint] = stream.flag(group[0], (context, hint), 0.2)
        else:
            coded[hints == hint] = code_adaptively(stream, group.view(np.int8), np.ones(2))
    return coded
