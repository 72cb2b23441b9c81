"""The fields in which one row is typed for a model, each starting from an example."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import floor, log10

from justright.data.preprocessing import (
    CategoryFeature,
    DateFeature,
    Feature,
    Preprocessing,
    Scale,
)

_MOST_IN_A_MENU = 30


@dataclass(frozen=True)
class RowField:
    column: str
    kind: str
    example: str
    categories: list[str] = field(default_factory=list)
    is_menu: bool = False  # else the categories are only suggested


def row_fields(preprocessing_json: bytes) -> list[RowField]:
    return [_field(each) for each in Preprocessing.model_validate_json(preprocessing_json).features]


def _field(feature: Feature) -> RowField:
    if isinstance(feature, CategoryFeature):
        known = feature.categories
        is_menu = not feature.flags_other and len(known) <= _MOST_IN_A_MENU
        return RowField(feature.column, feature.kind, next(iter(known), ""), known, is_menu)
    example = _mean_date(feature) if isinstance(feature, DateFeature) else _mean(feature.scale)
    return RowField(feature.column, feature.kind, example)


def _mean(scale: Scale) -> str:
    """With only the digits that matter beside the spread."""
    return f"{round(scale.center, 1 - floor(log10(scale.spread or 1))) or 0:.15g}"


def _mean_date(feature: DateFeature) -> str:
    try:
        moment = datetime(1970, 1, 1) + timedelta(days=feature.scale.center)
    except OverflowError:
        return ""
    if 0 <= feature.scale.center < 1:  # a time alone
        return f"{moment:%H:%M}"
    return moment.isoformat(" ", "minutes") if "day" in feature.cycles else str(moment.date())
