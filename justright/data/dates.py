"""Read dates and times of day as people write them."""

from datetime import date

import polars as pl

from justright.data.text import evaluate

MOMENT = pl.Datetime("ms")
ISO = "%Y %m %d"
TIME_ONLY = "time"
# Separators are reduced to one space first. Day first leads, so it wins a tie.
LAYOUTS = (
    *(ISO, "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y"),
    *("%d %B %Y", "%B %d %Y", "%d %B %y", "%Y %B %d", "%Y %m", "%m %Y", "%B %Y", TIME_ONLY),
)
_LOOKS_LIKE_DATE = r"\d[-/.]\d+[-/.]\d|\d:\d\d|\d{4}[-/年]\d|\d/\d{4}|(?i:[a-z]{3})\W+\d\d?\W*\d"
# The zone is dropped: the hour on the local clock is the one that explains behaviour.
_CLOCK = (
    r"(?i)(?:^|[T\s,]+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*([ap]m)?"
    r"\s*(?:Z|[A-Z]{3,4}|[-+]\d\d(?::?\d\d)?)?$"
)


def parse_dates(cells: pl.Series, layout: str) -> pl.Series:
    """Moments without a zone, with null for anything else. Year-first dates are always read."""
    cells = cells.alias("cell")
    if isinstance(cells.dtype, pl.Datetime):
        return cells.dt.replace_time_zone(None).cast(MOMENT)
    if cells.dtype == pl.Date:
        return cells.cast(MOMENT)
    if cells.dtype == pl.Time:
        return evaluate(cells, lambda time: pl.lit(date(1970, 1, 1)).dt.combine(time, "ms"))
    text = cells.cast(pl.String)
    distinct = text.unique().drop_nulls()
    moments = evaluate(distinct, lambda text: _moment(text.str.strip_chars(), layout))
    return text.replace_strict(distinct, moments, default=None, return_dtype=MOMENT)


def best_layouts(cells: pl.Series) -> list[str]:
    """The layouts that read most of these cells, if that is nearly all. Two mean a tie."""
    if 2 * cells.str.contains(_LOOKS_LIKE_DATE).sum() < len(cells):
        return []
    read = {layout: parse_dates(cells, layout).count() for layout in LAYOUTS}
    most = max(read.values())
    if most < 0.8 * len(cells):
        return []
    return [ISO] if read[ISO] == most else [layout for layout in read if read[layout] == most]


def with_day_and_month_swapped(layout: str) -> str | None:
    first, _, rest = layout.partition(" ")
    second, _, year = rest.partition(" ")
    return f"{second} {first} {year}" if {first, second} == {"%d", "%m"} else None


def _moment(text: pl.Expr, layout: str) -> pl.Expr:
    clock = text.str.extract_groups(_CLOCK).struct
    hour, minute, second = (clock.field(i).cast(pl.Int64, strict=False) for i in "123")
    half = clock.field("4").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    seconds = 3600 * hour + 60 * minute + second.fill_null(0)
    words = (
        text.str.replace(_CLOCK, "")
        .str.replace(r"(\d)(?:st|nd|rd|th)\b", "${1}")
        .str.replace_all(r"[-/.,\s年月日]+", " ")
        .str.strip_chars()
    )
    if layout == TIME_ONLY:
        return pl.when(words == "").then((1000 * seconds).cast(MOMENT))
    day = pl.coalesce(_day(words, each) for each in dict.fromkeys([layout, ISO]))
    return day.cast(MOMENT) + pl.duration(seconds=seconds.fill_null(0), time_unit="ms")


def _day(words: pl.Expr, layout: str) -> pl.Expr:
    if "%d" not in layout:
        words, layout = words + " 1", layout + " %d"
    day = words.str.to_date(layout, strict=False)
    # %Y would take the 04 of 04/03/10 for the year 4.
    return pl.when(day.dt.year().is_between(1000, 9999)).then(day)
