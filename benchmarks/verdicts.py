"""How often a verdict names a winner, in simulations where the truth is known.

A row's loss is a log-normal difficulty that all settings share, times a log-normal factor for each
setting and another for each run. Each run also has an offset of its own, as a seed gives it.
"""

from itertools import product
from math import exp, expm1, sqrt

import numpy as np

from justright.analysis.verdict import intervals, pair

ROWS = 300
_DIFFICULTY, _BY_SETTING, _BY_RUN = 1.2, 0.3, 0.3  # standard deviations of the logarithms
# The runs' offsets: none, about as large as the rows' noise, and far larger.
SEED_NOISES = {"rows": 0.0, "both": 0.05, "seeds": 0.3}


def simulated_losses(rng, settings, seeds, seed_noise):
    """(settings, seeds, rows). Every setting's true mean loss is 1."""

    def factor(spread, *shape):
        return rng.lognormal(-(spread**2) / 2, spread, shape)

    losses = factor(_DIFFICULTY, ROWS) * factor(_BY_SETTING, settings, 1, ROWS)
    offsets = rng.normal(0, seed_noise, (settings, seeds, 1))
    return losses * factor(_BY_RUN, settings, seeds, ROWS) + offsets


def standard_error(seeds, seed_noise):
    """Of the difference of two settings' mean losses."""
    of_runs = exp(_BY_SETTING**2) * expm1(_BY_RUN**2) / seeds
    of_rows = exp(_DIFFICULTY**2) * (expm1(_BY_SETTING**2) + of_runs) / ROWS
    return sqrt(2 * (of_rows + seed_noise**2 / seeds))


def winning_rate(settings, seeds, seed_noise, gain, trials):
    """With a gain, in standard errors, only the setting that has it counts as a winner."""
    rng, wins = np.random.default_rng([settings, seeds]), 0
    for _ in range(trials):
        baseline, *others = simulated_losses(rng, settings, seeds, seed_noise)
        others[0] -= gain * standard_error(seeds, seed_noise)
        pairs = [pair(losses, baseline) for losses in others]
        best = int(np.argmin([paired.difference for paired in pairs]))
        wins += intervals(pairs)[best].high < 0 and (best == 0 or not gain)
    return wins / trials


def main():
    from benchmarks.common import print_table

    def cell(settings, seeds, noise):
        false, found = (winning_rate(settings, seeds, noise, gain, 1000) for gain in (0, 5))
        return f"{false:.1%} / {found:.1%}"

    print_table(
        ["Seeds", "Settings", *(f"Noise from {source}" for source in SEED_NOISES)],
        (
            [seeds, settings, *(cell(settings, seeds, noise) for noise in SEED_NOISES.values())]
            for seeds, settings in [*product([4], [2, 3, 5, 10, 30]), *product([2, 1], [2, 10])]
        ),
    )


if __name__ == "__main__":
    main()
