"""How large an upload may be."""

from justright.errors import TooLarge

LIMITS = {
    "unpacked bytes": 4 * 2**30,
    "rows": 20_000_000,
    "columns": 10_000,
    "cells": 500_000_000,
    "network inputs over all rows": 2_000_000_000,
    "images": 1_000_000,
    "pixels": 80_000_000,
    "bytes": 256 * 2**20,
    "pixel values over all images": 2_000_000_000,
}
WAYS_OUT = {
    "unpacked bytes": "Upload a part of it.",
    "images": "Upload a sample of them.",
    "pixels": "Shrink it, or leave it out.",
    "bytes": "Shrink it, or leave it out.",
    "pixel values over all images": "Upload fewer images, or set a smaller image_size.",
}


def check_limit(name: str, unit: str, count: int) -> None:
    if count > LIMITS[unit]:
        way_out = WAYS_OUT.get(unit, "Upload a sample of its rows, or fewer columns.")
        raise TooLarge(
            f"{name} has more than {LIMITS[unit]:,} {unit}, which is the limit. {way_out}"
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, "columns", columns)
    check_limit(name, "rows", rows)
    check_limit(name, "cells", rows * columns)
