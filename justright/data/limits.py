"""How large a table may be."""

from justright.errors import TooLarge

LIMITS = {
    "unpacked bytes": 4 * 2**30,
    "rows": 20_000_000,
    "columns": 10_000,
    "cells": 500_000_000,
    "network inputs over all rows": 2_000_000_000,
}


def check_limit(name: str, unit: str, count: int) -> None:
    if count > LIMITS[unit]:
        raise TooLarge(
            f"{name} has more than {LIMITS[unit]:,} {unit}, which is the limit. "
            "Upload a sample of its rows, or fewer columns."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, "columns", columns)
    check_limit(name, "rows", rows)
    check_limit(name, "cells", rows * columns)
