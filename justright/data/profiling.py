"""Keep some train and validation rows of every column, and describe the columns from them."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from justright.data.folder import SAMPLE_FILE
from justright.data.info import DatasetInfo
from justright.data.preprocessing import Floats
from justright.data.profile import Bar, ColumnProfile, Distribution, Profile
from justright.data.splitting import Mask
from justright.data.text import is_text

PREVIEW_ROWS = 8
MOST_ROWS, MOST_CELLS = 5000, 2_000_000
BINS, TOP_CATEGORIES, MOST_TARGETS = 20, 5, 8
LONGEST_TEXT = 80


def write_sample(
    folder: Path, columns: Sequence[tuple[pl.Series, pl.Series]], visible: Mask
) -> None:
    """Each column is its values and its cells. It is stored by its place, and not by its name."""
    rows = np.flatnonzero(visible)
    first, rest = rows[:PREVIEW_ROWS], rows[PREVIEW_ROWS:]
    count = min(min(MOST_ROWS, MOST_CELLS // len(columns)) - len(first), len(rest))
    others = np.random.default_rng(0).choice(rest, max(count, 0), replace=False)
    at = pl.Series(np.concatenate([first, np.sort(others)]), dtype=pl.UInt32)
    stored = {"row": at + 1}
    for place, (values, cells) in enumerate(columns):
        if is_text(values):  # these are keys, which have lost their case
            stored[f"{place} spelled"] = cells.gather(at).cast(pl.String).str.head(LONGEST_TEXT)
            stored[str(place)] = values.gather(at).cast(pl.String).rank("dense")
        elif values.dtype.is_float() or values.dtype.is_temporal():
            stored[str(place)] = values.gather(at)
    pl.DataFrame(stored).write_parquet(folder / SAMPLE_FILE, compression="lz4", statistics=False)


def read_profile(sample: bytes, info: DatasetInfo, search: str, offset: int, limit: int) -> Profile:
    """Of the columns whose name holds `search`."""
    stored = pl.read_parquet(sample).to_dict()
    names = [column.name for column in info.columns] or info.targets
    places = {name: place for place, name in enumerate(names)}

    def described(name: str) -> tuple[list[str | None], Distribution]:
        return _describe(stored.get(str(places[name])), stored.get(f"{places[name]} spelled"))

    found = [column for column in info.columns if search.casefold() in column.name.casefold()]
    columns = []
    for column in found[offset : offset + limit]:
        preview, distribution = described(column.name)
        columns.append(ColumnProfile(**dict(column), preview=preview, distribution=distribution))
    targets = [] if info.classes else info.targets[:MOST_TARGETS]
    return Profile(
        sampled_rows=len(stored["row"]),
        preview_rows=stored["row"].head(PREVIEW_ROWS).to_list(),
        matching_columns=len(found),
        columns=columns,
        targets={name: described(name)[1] for name in targets},
    )


def _describe(
    values: pl.Series | None, spelled: pl.Series | None
) -> tuple[list[str | None], Distribution]:
    if values is None or values.count() == 0:
        return [None] * PREVIEW_ROWS, Distribution()
    if spelled is not None:
        return _categories(values, spelled)
    numbers = values.to_physical().cast(pl.Float64)
    exact, short = (_exact, _short) if values.dtype.is_float() else (_moment_writer(values),) * 2
    preview = [None if value is None else exact(value) for value in numbers.head(PREVIEW_ROWS)]
    return preview, _histogram(numbers.drop_nulls().to_numpy(), short)


def _categories(keys: pl.Series, spelled: pl.Series) -> tuple[list[str | None], Distribution]:
    names: dict[int, str] = {}
    for (key, text), _ in Counter(zip(keys, spelled, strict=True)).most_common():
        if key is not None:
            names.setdefault(key, text.strip())
    common = Counter(keys.drop_nulls()).most_common(TOP_CATEGORIES)
    bars = [Bar(label=names[key], rows=rows) for key, rows in common]
    preview = [names.get(key) for key in keys.head(PREVIEW_ROWS)]
    return preview, Distribution(bars=bars, distinct=len(names))


def _histogram(values: Floats, write: Callable[[float], str]) -> Distribution:
    low, high = float(values.min()), float(values.max())
    if low == high or (high - low < 1e15 and (values % 1 == 0).all()):
        # Each bin holds equally many possible values, or the bars would look like a comb.
        unit = int(np.gcd.reduce((values - low).astype(np.int64))) or 1
        span = int(high - low) // unit
        width = 1 if span < 2 * BINS else span // BINS + 1
        starts = [low + unit * step for step in range(0, span + 1, width)]
        ends = [start + unit * (width - 1) for start in starts]
    else:
        # Weighted ends, because the width between them may not fit a float.
        edges = [low * (1 - step / BINS) + high * (step / BINS) for step in range(BINS + 1)]
        starts, ends = edges[:-1], edges[1:]
    counts = np.bincount(np.searchsorted(starts[1:], values, "right"), minlength=len(starts))
    bars = [
        Bar(label=write(start) if start == end else f"{write(start)} to {write(end)}", rows=rows)
        for start, end, rows in zip(starts, ends, counts.tolist(), strict=True)
    ]
    distinct = len(np.unique(values))
    return Distribution(bars=bars, distinct=distinct, lowest=write(low), highest=write(high))


def _exact(number: float) -> str:
    return f"{number:.15g}"


def _short(number: float) -> str:
    return f"{number:.0f}" if 1e3 <= abs(number) < 1e15 else f"{number:.4g}"


def _moment_writer(moments: pl.Series) -> Callable[[float], str]:
    """From milliseconds to a date, a time of day or both, as the column needs."""
    is_clock = (moments.dt.date() == date(1970, 1, 1)).all()
    is_day = (moments.dt.truncate("1d") == moments).all()
    part = slice(11, 19) if is_clock else slice(-9) if is_day else slice(None)
    return lambda ms: str(np.datetime64(round(ms / 1000), "s")).replace("T", " ")[part]
