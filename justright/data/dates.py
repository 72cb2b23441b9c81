"""Read dates and times of day as people write them."""

from datetime import date

import polars as pl

from justright.data.days import ORDERS, parse_day
from justright.data.text import evaluate, per_distinct_value
from justright.spec.reading import DateOrder

MOMENT = pl.Datetime("ms")
LOOKS_LIKE_DATE = (
    r"(?i)\d[-/.] ?\d+[-/.] ?\d|\d:\d\d|\d{4}[-/年mq]\d|\d[/ -]\d{4}|\d{8}t\d|\d{4}\W?q\d"
    r"|\d ?[ap]m$|\p{L}{3}\W*(?:de )?\d\d"
)
_DAY_MS = 86_400_000
_EXCEL_1970 = 25_569
_ISO = {10: "%Y-%m-%d", 16: "%Y-%m-%d %H:%M", 19: "%Y-%m-%d %H:%M:%S"}
# The zone is dropped: the hour on the local clock is the one that explains behaviour.
_CLOCK = (
    r"(?:^|t|[\s,]+|:)(\d\d?):(\d\d)(?::(\d\d)(?:[.,:]\d+)?)?\s*(?:([ap])\.? ?m\b\.?)?"
    r"(?:\s*(?:z|utc|gmt|[cew]et|msk|[a-z]{1,2}[sd]t)\b)?(?:\s*[-+]\d\d(?::?\d\d)?\b)?"
)
_RESPELLED = {
    r"^(\d{8})t?(\d\d)(\d\d)(\d\d)z?$": "${1} ${2}:${3}:${4}",
    r"(\d)\s(\d\d?)\.(\d\d)(?:\.(\d\d))?$": "${1} ${2}:${3}:${4}",
    r"^(\d\d?)\.(00|15|30|45)\.00$": "${1}:${2}",
    r"(^|\s)(\d\d?)\s?([ap]m)$": "${1}${2}:00 ${3}",
    r":$|^1899-12-3[01] ": "",  # Excel's day for a time alone
    r"^(\d+)\.0$": "${1}",
}


def parse_dates(cells: pl.Series, order: DateOrder | None) -> pl.Series:
    """Moments without a zone, with null for anything else, and for 01/02/2024 without an order."""
    cells = cells.alias("cell")
    if isinstance(cells.dtype, pl.Datetime):
        return cells.dt.replace_time_zone(None).cast(MOMENT)
    if cells.dtype == pl.Date:
        return cells.cast(MOMENT)
    if cells.dtype == pl.Time:
        return evaluate(cells, lambda time: pl.lit(date(1970, 1, 1)).dt.combine(time, "ms"))
    return per_distinct_value(cells, lambda texts: _moments(texts, order))


def likely_orders(cells: pl.Series, usual: DateOrder | None = None) -> list[DateOrder]:
    """The orders that read most of these dates, the likeliest first. `usual` settles a tie."""
    if cells.dtype.is_temporal() or cells.dtype.is_numeric() or cells.dtype.is_nested():
        return []
    texts = cells.unique().cast(pl.String)
    found = texts.str.extract(r"(?:^|\s)(\d\d?[-/. ]+\d\d?[-/. ]+\d{2,4})(?:$|[^:\d])")
    written = found.drop_nulls().unique().to_list()
    days = {order: [day for text in written if (day := parse_day(text, order))] for order in ORDERS}
    if usual != "year_first" and not _shows_year_first(days):
        del days["year_first"]
    most = max(map(len, days.values()))
    best = [order for order in days if len(days[order]) == most]
    if not most or (len(best) > 1 and all(days[order] == days[best[0]] for order in best)):
        return []
    if usual in best:
        return [usual]
    # Months are dated by their first day, and no table holds only Januaries.
    return sorted(
        best, key=lambda order: (order != "year_first", {day.day for day in days[order]} != {1})
    )


def _shows_year_first(days: dict[DateOrder, list[date]]) -> bool:
    """24-01-31 also reads as the 24th of January 2031, but then the days span 31 years."""
    own, other = days["year_first"], max(days["day_first"], days["month_first"], key=len)
    if len(other) < 0.8 * len(own):
        return True
    return len(own) >= max(len(other), 10) and 2 * (max(own) - min(own)) < max(other) - min(other)


def _moments(texts: pl.Series, order: DateOrder | None) -> pl.Series:
    texts = texts.str.strip_chars()
    if len(texts) and (layout := _ISO.get(len(texts[0]))):
        spaced = texts.str.replace("T", " ", literal=True)
        moments = spaced.str.to_datetime(layout, time_unit="ms", strict=False, cache=False)
        # %Y would take the 04 of 04-03-10 for the year 4.
        if not moments.has_nulls() and (moments.dt.year() >= 1900).all():
            return moments
    text = texts.str.normalize("NFKC").str.to_lowercase()
    for pattern, plain in _RESPELLED.items():
        text = text.str.replace(pattern, plain)
    time = evaluate(text, _milliseconds)
    words = text.str.replace(_CLOCK, " ").str.strip_chars()
    days = per_distinct_value(
        words, lambda words: pl.Series([parse_day(each, order) for each in words], dtype=pl.Date)
    )
    moments = days.cast(pl.Int64) * _DAY_MS + time.fill_null(0)
    moments = time.zip_with(words == "", moments)
    return moments.fill_null(evaluate(text, _counted_moment)).cast(MOMENT)


def _milliseconds(text: pl.Expr) -> pl.Expr:
    clock = text.str.extract_groups(_CLOCK).struct
    hour, minute, second = (clock.field(i).cast(pl.Int64, strict=False) for i in "123")
    half = clock.field("4")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    return 1000 * (3600 * hour + 60 * minute + second.fill_null(0))


def _counted_moment(text: pl.Expr) -> pl.Expr:
    """A spreadsheet's serial day, or seconds or milliseconds since 1970."""
    number = text.cast(pl.Float64, strict=False)
    seconds = (
        pl.when(number.is_between(10_000, 70_000))
        .then((number - _EXCEL_1970) * 86_400)
        .when(number.is_between(1e8, 5e9))
        .then(number)
        .when(number.is_between(1e11, 5e12))
        .then(number / 1000)
    )
    return 1000 * seconds.round().cast(pl.Int64)
