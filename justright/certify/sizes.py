"""How many units go where. The server asks at submission, so this loads nothing heavy."""

from dataclasses import dataclass

from justright.spec.certify import CertifyJob

_FEWEST = 8  # on either side. Maurer's bound needs so many
FEWEST_UNITS = 2 * _FEWEST

_WATCHED_SHARE, _MOST_WATCHED = 0.15, 2000
_ASIDE_SHARE, _FEWEST_ASIDE, _MOST_ASIDE = 0.1, 20, 1000


@dataclass(frozen=True)
class Sizes:
    bound: int
    watched: int = 0  # outside the bound: they draw the curves, pick the epoch and calibrate
    learnt: int = 0  # outside the bound: a learnt prior trains on them


def sizes_for(spec: CertifyJob, units: int) -> Sizes:
    if spec.is_data_free:
        aside = min(max(round(_ASIDE_SHARE * units), _FEWEST_ASIDE), _MOST_ASIDE, units // 2)
        return Sizes(units - aside, aside)
    outside = max(units - max(round(spec.bound_share * units), _FEWEST), _FEWEST)
    watched = min(round(_WATCHED_SHARE * outside), _MOST_WATCHED)
    return Sizes(units - outside, watched, outside - watched)
