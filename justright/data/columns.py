"""Decide what each column holds: numbers, dates or categories."""

import re
from dataclasses import dataclass, field, replace

import polars as pl

from justright.data.categories import fit_rules
from justright.data.dates import LOOKS_LIKE_DATE, likely_orders, parse_dates
from justright.data.numbers import (
    are_whole,
    currency_signs,
    decimal_mark_shown,
    finite,
    parse_numbers,
    shared_unit,
)
from justright.data.splitting import Mask
from justright.data.text import GAP_WORDS, USUAL_RULES, CategoryRules, coded_keys, spellings
from justright.data.wording import counted, listed, quoted
from justright.spec.reading import ColumnKind, DateOrder, DecimalMark, ReadOptions

SAMPLE_CELLS = 2000
DATES_TO_TRY = 300
FEW_DISTINCT = 10
_BOUND = r"^[<>≤≥]"
_POSTCODE_NAME = re.compile(r"(?i)(^|[\W_])(zip|plz|fips|(zip|post|postal|pin)[\W_]?code)$")
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum|datetime|timestamp)$|^date[\W_])|[a-z]Date$")


@dataclass(frozen=True)
class TypedColumn:
    kind: ColumnKind
    values: pl.Series  # finite Float64, moments or Categorical keys; null where missing
    decimal: DecimalMark = "."
    unit: str = ""
    date_orders: list[DateOrder] = field(default_factory=list)  # that fit; the first was used
    warnings: list[str] = field(default_factory=list)
    rules: CategoryRules = USUAL_RULES

    @property
    def date_order(self) -> DateOrder | None:
        return next(iter(self.date_orders), None)


@dataclass(frozen=True)
class Habits:
    """What the other columns of a file show, which settles a column that shows nothing."""

    options: ReadOptions  # these overrule every column
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    delimiter: str | None = None

    def decimal_of(self, sample: pl.Series) -> DecimalMark | None:
        return self.options.decimal or decimal_mark_shown(sample) or self.decimal

    def orders_of(self, cells: pl.Series) -> list[DateOrder]:
        chosen = self.options.date_order
        return [chosen] if chosen else likely_orders(cells, self.date_order)


def type_column(
    name: str, cells: pl.Series, habits: Habits, kind: ColumnKind | None = None
) -> TypedColumn:
    """`kind` is the user's choice."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return TypedColumn("ignored", cells)
    if kind == "category" or (not kind and _POSTCODE_NAME.search(name)):
        return _categories(name, cells)
    if kind == "date" or (cells.dtype.is_temporal() and kind != "number"):
        return _dates(name, cells, habits)
    if column := _as_numbers(name, cells, habits, is_forced=kind == "number"):
        is_date = kind != "number" and _are_coded_dates(name, column.values)
        return _dates(name, cells, habits) if is_date else column
    if _are_dates(_present_sample(cells)):
        return _dates(name, cells, habits)
    return _categories(name, cells)


def with_rules_of_rows(name: str, column: TypedColumn, cells: pl.Series, rows: Mask) -> TypedColumn:
    """A category column, read by the rules that only these rows call for."""
    rules, warnings = fit_rules(name, cells.filter(rows))
    values = column.values if rules == column.rules else coded_keys(cells, rules)
    return TypedColumn("category", values, warnings=warnings, rules=rules)


def _categories(name: str, cells: pl.Series) -> TypedColumn:
    rules, warnings = fit_rules(name, cells)
    return TypedColumn("category", coded_keys(cells, rules), warnings=warnings, rules=rules)


def _sample(cells: pl.Series) -> pl.Series:
    cells = cells.drop_nulls()
    return cells.sample(SAMPLE_CELLS, seed=0) if len(cells) > SAMPLE_CELLS else cells


def _present_sample(cells: pl.Series) -> pl.Series:
    sample = _sample(cells).cast(pl.String)
    present = spellings(sample).drop_nulls()
    is_enough = len(present) > FEW_DISTINCT or len(sample) < SAMPLE_CELLS
    return present if is_enough else _sample(spellings(cells))


def _as_numbers(name: str, cells: pl.Series, habits: Habits, is_forced: bool) -> TypedColumn | None:
    if cells.dtype.is_numeric():
        return _numbers(name, cells, habits.decimal or ".")
    doubts_points = habits.delimiter == ";" and not habits.decimal
    if habits.decimal != "," and not doubts_points and _are_plain_numbers(_sample(cells)):
        return _numbers(name, cells, ".")
    # Tidying would make 1 of 1.000, which may be a thousand.
    written = _sample(cells).cast(pl.String)
    written = written.filter(spellings(written).is_not_null())
    sample = written if len(written) > FEW_DISTINCT else _present_sample(cells)
    if not (is_forced or sample.str.contains(r"\d").any()):
        return None
    unit = shared_unit(sample)
    shown = habits.decimal_of(sample.str.replace(r"[^\d)]+$", "") if unit else sample)
    if not (is_forced or _are_numbers(sample, shown or ".", unit)):
        return None
    column = _numbers(name, cells, shown or ".", unit)
    if len(signs := currency_signs(sample)) > 1:
        column.warnings.append(
            f"Column {quoted(name)} mixes the currencies {listed(signs)}, and its amounts were "
            "read as they stand. Convert them to one currency, or ignore the column."
        )
    if len(unit) == 1 and not is_forced:
        column.warnings.append(
            f"Column {quoted(name)} was read as numbers with the unit {quoted(unit)}. "
            "If its cells are codes, set it to category in kinds."
        )
    if not shown:
        column.warnings.extend(_doubt_about_marks(name, sample, doubts_points))
    return column


def _are_plain_numbers(sample: pl.Series) -> bool:
    numbers = sample.cast(pl.String).cast(pl.Float64, strict=False)
    return numbers.null_count() == 0 and numbers.is_finite().any()


def _are_numbers(sample: pl.Series, mark: DecimalMark, unit: str) -> bool:
    numbers = parse_numbers(sample, mark, unit)
    words = sample.filter(numbers.is_null())
    if numbers.count() == 0:
        return False
    if numbers.drop_nulls().n_unique() > FEW_DISTINCT:
        # A laboratory writes <5 for what it could not measure.
        words = words.filter(~words.str.contains(_BOUND))
        is_code = numbers.n_unique() <= 3 * FEW_DISTINCT and are_whole(numbers)
        return len(words) <= len(sample) / (10 if is_code else 5) or words.n_unique() <= 3
    if "+" in words and (numbers == 0).all():
        return False  # the signs +, 0 and -, however rare the plus
    # Among a few codes a word that keeps coming back is one more code, as in 0, 1, 2, 3+.
    codes = words.filter(words.is_duplicated() & ~words.str.to_lowercase().is_in(GAP_WORDS))
    most = max(2, len(sample) / (50 if len(codes) else 10))
    return len(words) <= min(most, len(sample) / 4)


def _numbers(name: str, cells: pl.Series, mark: DecimalMark, unit: str = "") -> TypedColumn:
    numbers = parse_numbers(cells, mark, unit)
    values = finite(numbers)
    warnings = _strays(name, "numbers", cells, numbers)
    if values.null_count() > numbers.null_count() and (infinite := numbers.is_infinite().sum()):
        warnings.append(
            f"Column {quoted(name)} has {counted(int(infinite), 'infinite value')}, "
            "read as missing."
        )
    warnings += _doubt_about_codes(name, values)
    return TypedColumn("number", values, decimal=mark, unit=unit, warnings=warnings)


def _doubt_about_marks(name: str, sample: pl.Series, doubts_points: bool) -> list[str]:
    where = f"In column {quoted(name)},"
    for cell in sample.filter(sample.str.contains(r"\d,\d")):
        return [
            f"{where} the comma in {quoted(cell)} was read as a thousands separator. "
            "If it is a decimal mark, set decimal to ','."
        ]
    for cell in sample.filter(sample.str.contains(r"\d\.\d") & doubts_points):
        return [
            f"{where} the point in {quoted(cell)} was read as a decimal mark. "
            "If it separates thousands, set decimal to ','."
        ]
    return []


def _doubt_about_codes(name: str, values: pl.Series) -> list[str]:
    lowest = values.min()
    if not isinstance(lowest, float) or not re.fullmatch(r"-99+\.(0|9+)", str(lowest)):
        return []
    if ((values > lowest) & (values < lowest / 2)).any():
        return []
    rows = counted(int((values == lowest).sum()), "row")
    return [
        f"Column {quoted(name)} has {lowest:.10g} in {rows}, far below its other values. "
        "If that stands for no value, give it in missing."
    ]


def _are_coded_dates(name: str, numbers: pl.Series) -> bool:
    """20240131 anywhere, and a serial day or Unix time under a name that says so."""
    is_named = _DATE_NAME.search(name)
    if not is_named and not 19_000_000 < (numbers.first(ignore_nulls=True) or 0) < 21_000_000:  # type: ignore[operator]
        return False
    sample = _sample(numbers)
    is_in_range = sample > 10_000 if is_named else sample.is_between(19e6, 21e6)
    return len(sample) > 2 and is_in_range.all() and not parse_dates(sample, None).has_nulls()


def _are_dates(sample: pl.Series) -> bool:
    sample = sample.gather_every(len(sample) // DATES_TO_TRY + 1)
    if sample.is_empty() or 2 * sample.str.contains(LOOKS_LIKE_DATE).sum() < len(sample):
        return False
    # The user's order is not asked, so that a wrong one gives listed strays and no categories.
    order = next(iter(likely_orders(sample)), None)
    return parse_dates(sample, order).count() >= 0.8 * len(sample)


def _dates(name: str, cells: pl.Series, habits: Habits) -> TypedColumn:
    # One day past the twelfth settles the order, and it may be anywhere in the column.
    column = TypedColumn("date", cells, date_orders=habits.orders_of(cells))
    moments, warnings = parse_dates(cells, column.date_order), []
    if len(orders := column.date_orders) > 1:
        used, other = (order.replace("_", " ") for order in orders[:2])
        warnings.append(
            f"The dates in column {quoted(name)} fit {used} and {other}, and were read {used}. "
            f"If that is wrong, set date_order to {orders[1]}."
        )
    return replace(
        column, values=moments, warnings=warnings + _strays(name, "dates", cells, moments)
    )


def _strays(name: str, kind: str, cells: pl.Series, values: pl.Series) -> list[str]:
    if values.null_count() == cells.null_count():
        return []
    strays = spellings(cells.filter(values.is_null())).drop_nulls()
    if strays.is_empty():
        return []
    return [
        f"Column {quoted(name)} holds {kind}, so {counted(len(strays), 'other cell')} became "
        f"missing: {listed(strays.unique(maintain_order=True).to_list())}."
    ]
