"""Read the text of one day, without its time."""

import re
from datetime import date

from justright.spec.reading import DateOrder

ORDERS: tuple[DateOrder, ...] = ("day_first", "month_first", "year_first")
LAST_SHORT_YEAR = 2049
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, len(name))
    if name[:length] != "jui"
}
_FILLER = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|nes|ur)?(?:day)?\b|\b(?:de|of|at)\b"
    r"|(?<=\d)(?:st|nd|rd|th|er|m(?=\d))|[年月日년월일]"
)
_QUARTER = re.compile(r"(\d{4})\W*q([1-4])|q([1-4])\W*(\d{4})")


def parse_day(text: str, order: DateOrder | None) -> date | None:
    """`text` is in lower case. Without an order, only what has a single reading is read."""
    if order is None:
        days = {parse_day(text, "day_first"), parse_day(text, "month_first")} - {None}
        return days.pop() if len(days) == 1 else None
    if len(text) > 40 or not (parts := _year_month_day(text, order)):
        return None
    year, month, day = map(int, parts)
    if len(parts[0]) == 2:
        year = LAST_SHORT_YEAR - (LAST_SHORT_YEAR - year) % 100
    try:
        return date(year, month, day) if len(parts[0]) in (2, 4) and year >= 1000 else None
    except (ValueError, OverflowError):
        return None


def _year_month_day(text: str, order: DateOrder) -> tuple[str, str, str] | None:
    if quarter := _QUARTER.fullmatch(text):
        return quarter[1] or quarter[4], str(3 * int(quarter[2] or quarter[3]) - 2), "1"
    plain = _FILLER.sub(" ", text)
    numbers = re.findall(r"[0-9]+", plain)
    if words := re.findall(r"[^-\d\s/.,']+", plain):
        if len(words) > 1 or words[0] not in _MONTHS:
            return None
        month = str(_MONTHS[words[0]])
        match numbers:
            case [first, last]:
                return (first, month, last) if len(first) == 4 else (last, month, first)
            # Jan-24 is how Excel shows a month, while Jan 24 is a day that lacks its year.
            case [year] if len(year) == 4 or re.fullmatch(r"\D+[-']\d\d", text):
                return year, month, "1"
        return None
    match numbers:
        case [digits] if len(digits) == 8:
            return digits[:4], digits[4:6], digits[6:]
        case [year] if re.fullmatch(r"(1[5-9]|20)\d\d", text):
            return year, "1", "1"
        case [first, last]:
            return (
                (first, last, "1")
                if len(first) == 4
                else (last, first, "1")
                if len(last) == 4
                else None
            )
        case [first, second, last] if len(first) == 4 or order == "year_first":
            return first, second, last
        case [first, second, last]:
            return (last, second, first) if order == "day_first" else (last, first, second)
    return None
