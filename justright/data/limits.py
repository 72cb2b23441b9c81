"""How large an upload may be."""

from justright.errors import TooLarge
from justright.settings import UploadLimits

_SET = UploadLimits()
LIMITS = {
    "unpacked bytes": int(_SET.max_unpacked_size),
    "rows": _SET.max_rows,
    "columns": _SET.max_columns,
    "cells": _SET.max_cells,
    "network inputs over all rows": 2 * _SET.max_cells,
    "characters in one line": 2**26,
    "images": 1_000_000,
    "pixels": _SET.max_pixels,
    "bytes": 256 * 2**20,
    "pixel values over all images": _SET.max_cells,
}
_SAMPLE = "Upload a sample of its rows, or fewer columns"
_WAYS_OUT = {
    "unpacked bytes": "Upload a part of it, or raise JUSTRIGHT_MAX_UNPACKED_SIZE",
    "rows": "Upload a sample of its rows, or raise JUSTRIGHT_MAX_ROWS",
    "columns": "Upload fewer columns, or raise JUSTRIGHT_MAX_COLUMNS",
    "cells": f"{_SAMPLE}, or raise JUSTRIGHT_MAX_CELLS",
    "network inputs over all rows": f"{_SAMPLE}, or raise JUSTRIGHT_MAX_CELLS",
    "characters in one line": "Put each row on a line of its own",
    "images": "Upload a sample of them",
    "pixels": "Shrink it, leave it out, or raise JUSTRIGHT_MAX_PIXELS",
    "bytes": "Shrink it, or leave it out",
    "pixel values over all images": "Upload fewer images, set a smaller image_size, "
    "or raise JUSTRIGHT_MAX_CELLS",
}
HARMLESS_CELLS = 20_000_000


def check_limit(name: str, unit: str, count: int) -> None:
    if count > LIMITS[unit]:
        raise TooLarge(
            f"{name} has more than {LIMITS[unit]:,} {unit}, which is the limit. {_WAYS_OUT[unit]}."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, "columns", columns)
    check_limit(name, "rows", rows)
    check_limit(name, "cells", rows * columns)


def check_density(name: str, rows: int, columns: int, most_cells: int) -> None:
    """A cell that a file leaves out takes no room there, but does in memory."""
    if rows * columns > max(most_cells, HARMLESS_CELLS):
        raise TooLarge(
            f"{name} spans {rows:,} rows and {columns:,} columns, and nearly all of that is "
            "empty. Delete the cells that lie far outside the table."
        )
