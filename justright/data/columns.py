"""Decide what each column holds: numbers, dates or categories."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from justright.data.categories import fit_rules
from justright.data.dates import ISO, best_layouts, parse_dates, with_day_and_month_swapped
from justright.data.numbers import DecimalMark, decimal_mark_shown, finite, parse_numbers
from justright.data.splitting import Mask
from justright.data.text import USUAL_RULES, CategoryRules, category_keys, spellings
from justright.data.wording import counted, listed, quoted
from justright.spec.reading import ColumnKind

SAMPLE_CELLS = 2000
FEW_DISTINCT = 10


@dataclass(frozen=True)
class TypedColumn:
    kind: ColumnKind
    values: pl.Series  # finite Float64, moments or category keys; null where missing
    decimal: DecimalMark = "."
    date_layout: str = ISO
    warnings: list[str] = field(default_factory=list)
    rules: CategoryRules = USUAL_RULES


def usual_decimal_mark(columns: Mapping[str, pl.Series]) -> DecimalMark | None:
    """The mark that most columns show. It settles the columns that show none."""
    shown = Counter(
        decimal_mark_shown(cells.drop_nulls().head(200))
        for cells in list(columns.values())[:100]
        if cells.dtype == pl.String
    )
    return None if shown["."] == shown[","] else "." if shown["."] > shown[","] else ","


def type_column(name: str, cells: pl.Series, usual_mark: DecimalMark | None) -> TypedColumn:
    if cells.dtype.is_numeric():
        return _numbers(name, cells, ".")
    if cells.dtype.is_temporal():
        return TypedColumn("date", parse_dates(cells, ISO))
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return TypedColumn("ignored", cells)

    cells = cells.cast(pl.String)
    if usual_mark != "," and _are_plain_numbers(_sample(cells)):
        return _numbers(name, cells, ".")
    sample = _present_sample(cells)
    shown = decimal_mark_shown(sample)
    mark = shown or usual_mark or "."
    if _are_numbers(sample, mark):
        column = _numbers(name, cells, mark)
        if not (shown or usual_mark):
            column.warnings.extend(_doubt_about_commas(name, sample))
        return column
    if layouts := best_layouts(sample):
        return _dates(name, cells, layouts[0])
    rules, warnings = fit_rules(name, cells)
    return TypedColumn("category", category_keys(cells, rules), warnings=warnings, rules=rules)


def with_rules_of_rows(name: str, column: TypedColumn, cells: pl.Series, rows: Mask) -> TypedColumn:
    """A category column, read by the rules that only these rows call for."""
    rules, warnings = fit_rules(name, cells.filter(rows))
    values = column.values if rules == column.rules else category_keys(cells, rules)
    return TypedColumn("category", values, warnings=warnings, rules=rules)


def _sample(cells: pl.Series) -> pl.Series:
    cells = cells.drop_nulls()
    return cells.sample(SAMPLE_CELLS, seed=0) if len(cells) > SAMPLE_CELLS else cells


def _present_sample(cells: pl.Series) -> pl.Series:
    sample = spellings(_sample(cells)).drop_nulls()
    return sample if len(sample) > FEW_DISTINCT else _sample(spellings(cells))


def _are_plain_numbers(sample: pl.Series) -> bool:
    numbers = sample.cast(pl.Float64, strict=False)
    return numbers.null_count() == 0 and numbers.is_finite().any()


def _are_numbers(sample: pl.Series, mark: DecimalMark) -> bool:
    numbers = parse_numbers(sample, mark)
    words = sample.filter(numbers.is_null())
    if numbers.count() == 0:
        return False
    if numbers.drop_nulls().n_unique() > FEW_DISTINCT:
        return len(words) <= len(sample) / 5 or words.n_unique() <= 3
    if "+" in words and (numbers == 0).all():
        return False  # the signs +, 0 and -, however rare the plus
    # Among a few codes a word that keeps coming back is one more code, as in 0, 1, 2, 3+.
    return len(words) <= min(max(2, len(sample) / 50), len(sample) / 4)


def _numbers(name: str, cells: pl.Series, mark: DecimalMark) -> TypedColumn:
    numbers = parse_numbers(cells, mark)
    values = finite(numbers)
    warnings = _strays(name, "numbers", cells, numbers)
    if values.null_count() > numbers.null_count() and (infinite := numbers.is_infinite().sum()):
        warnings.append(
            f"Column {quoted(name)} has {counted(int(infinite), 'infinite value')}, "
            "read as missing."
        )
    return TypedColumn("number", values, decimal=mark, warnings=warnings)


def _doubt_about_commas(name: str, sample: pl.Series) -> list[str]:
    return [
        f"In column {quoted(name)}, the comma in {quoted(cell)} was read as a thousands "
        "separator. If it is a decimal mark, save the file with decimal points."
        for cell in sample.filter(sample.str.contains(r"\d,\d")).head(1)
    ]


def _dates(name: str, cells: pl.Series, layout: str) -> TypedColumn:
    moments, warnings = parse_dates(cells, layout), []
    # One day past the twelfth settles the order, and it may be anywhere in the column.
    if swapped := with_day_and_month_swapped(layout):
        other = parse_dates(cells, swapped)
        if other.count() > moments.count():
            moments, layout = other, swapped
        elif other.count() == moments.count() and not other.equals(moments):
            warnings.append(
                f"The dates in column {quoted(name)} fit day first and month first, and were "
                "read day first. If that is wrong, write them like 2024-01-31."
            )
    warnings += _strays(name, "dates", cells, moments)
    return TypedColumn("date", moments, date_layout=layout, warnings=warnings)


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
