"""Small pieces of the messages about an upload."""

from collections.abc import Mapping, Sequence

LONGEST_QUOTE = 60


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "…")


def tallied(counts: Mapping[str, int], most: int = 8) -> str:
    """Texts with their counts, as in `'NA' (3), blank (1)`."""
    texts = sorted(counts, key=lambda text: (-counts[text], text))
    shown = ", ".join(f"{quoted(t) if t else 'blank'} ({counts[t]:,})" for t in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def listed(items: Sequence[str | int], most: int = 5) -> str:
    shown = ", ".join(quoted(item) if isinstance(item, str) else str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
