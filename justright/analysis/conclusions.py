"""A study's ranked table, in a sentence."""

from collections.abc import Sequence
from math import floor, log10

from justright.findings import Change, SettingScore, Verdict


def conclude(table: Sequence[SettingScore], figure: str) -> tuple[Verdict, str]:
    """`table` is ranked, and `figure` names what was compared."""
    changes = {row.label: row.change for row in table if row.change}
    others = [row for row in table if not row.is_baseline]
    baseline = next(row for row in table if row.is_baseline)
    if not changes:
        return "not_compared", _without_comparison(table[0], baseline, others, figure)

    label, change = next(iter(changes.items()))
    if change.high < 0 and label == table[0].label:
        return "better", f"{label} {_effect(change, figure)} against early stopping alone."
    if all(each.low > 0 for each in changes.values()):
        return "all_worse", (
            "Everything tried was worse than early stopping alone. "
            f"The closest, {label}, {_effect(change, figure)}."
        )
    best = f"The best of {len(others)} tried, {label}," if len(others) > 1 else label
    sentence = (
        f"No clear difference from early stopping alone. {best} changed {figure} {_by(change)}."
    )
    if worse := sum(each.low > 0 for each in changes.values()):
        sentence += f" {worse} {'was' if worse == 1 else 'were'} clearly worse."
    if steady := next((name for name, each in changes.items() if each.high < 0), None):
        sentence += f" {steady} gained less, but clearly: it {_effect(changes[steady], 'it')}."
    return "no_clear_difference", sentence


def describe_learning_curve(table: Sequence[SettingScore], figure: str) -> str:
    """More rows are no setting to choose, so this names no winner."""
    usable = sorted((row for row in table if row.usable_runs), key=lambda row: row.train_rows or 0)
    fewest, most = usable[0], usable[-1]
    reached = f"{most.score:,.4g} with {most.train_rows:,} training rows"
    if fewest is most:
        return f"The {figure} was {reached}, and no other number of rows was usable."
    sentence = (
        f"The {figure} went from {fewest.score:,.4g} with {fewest.train_rows:,} to {reached}."
    )
    before = usable[-2]
    if not (most.is_baseline and before.change):
        return sentence
    if before.change.low > 0:
        return f"{sentence} It still fell after {before.train_rows:,}, so more rows should help."
    return (
        f"{sentence} Whether more rows would help is unclear: "
        f"stopping at {before.train_rows:,} changed it {_by(before.change)}."
    )


def _without_comparison(
    best: SettingScore, baseline: SettingScore, others: Sequence[SettingScore], figure: str
) -> str:
    if not others:
        reason = "Every setting equals early stopping alone, so there is nothing to compare"
    elif not baseline.usable_runs:
        reason = "Early stopping alone had no usable run, so there is nothing to compare with"
    elif baseline.score == 0:
        reason = "Early stopping alone was perfect on the validation rows, so nothing can beat it"
    else:
        reason = "No other setting had runs that could be compared with early stopping alone"
    return f"{reason}. {best.label} reached a {figure} of {best.score:,.4g}."


def _effect(change: Change, figure: str) -> str:
    least, most = sorted([abs(change.low), abs(change.high)])
    verb = "lowered" if change.estimate < 0 else "raised"
    return f"{verb} {figure} by {_percent(change.estimate)} ({_percent(least)} to {_percent(most)})"


def _by(change: Change) -> str:
    return f"by {_signed(change.estimate)} ({_signed(change.low)} to {_signed(change.high)})"


def _percent(share: float) -> str:
    """Whole numbers, but a small share keeps one digit, so that it never reads as 0%."""
    size = abs(share) * 100
    decimals = min(-floor(log10(size)), 4) if 0 < size < 0.95 else 0
    return f"{size:,.{decimals}f}%"


def _signed(share: float) -> str:
    return ("−" if share < 0 else "+") + _percent(share)
