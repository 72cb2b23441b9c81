"""Read the formats that name and type their own columns: Parquet and JSON."""

from collections.abc import Iterator
from typing import IO

import polars as pl
import polars.selectors as cs

from justright.data.decoding import Text
from justright.data.layout import RawTable
from justright.data.limits import check_density, check_limit, check_shape
from justright.data.text import unique_names
from justright.errors import InvalidInput
from justright.spec.reading import Reading

CELLS_AT_ONCE = 2_000_000
NOT_A_RECORD = r"(?m)^[ \t]*(?:#|//|```).*\n"
_KEY = r'"(?:[^"\\]|\\.)*"\s*:'
# Python's json writes these, and JSON has no such values.
_NOT_JSON = rf"({_KEY}\s*)(?:NaN|-?Infinity)(\s*[,}}])"


def read_parquet(stream: IO[bytes], name: str) -> RawTable:
    scan = pl.scan_parquet(stream)
    rows, leaves = scan.select(pl.len()).collect().item(), _leaves(scan.collect_schema())
    check_shape(name, rows, len(leaves))
    batches, size = [], 0
    # Text packs so well that only reading it shows its size.
    for batch in _flat(scan, leaves).collect_batches(
        chunk_size=CELLS_AT_ONCE // max(len(leaves), 1) + 1
    ):
        lengths = batch.select(
            pl.col(pl.String).str.len_bytes(), (cs.categorical() | cs.enum()).cat.len_bytes()
        )
        size += sum(int(each.cast(pl.Int64).sum()) for each in lengths)
        check_limit(name, "unpacked bytes", size)
        batches.append(batch)
    return _named(pl.concat(batches or [pl.DataFrame()]), leaves, name, Reading(format="parquet"))


def read_json(text: Text, is_array: bool) -> RawTable:
    """Objects, one on each line or all in one array."""
    parse = pl.read_json if is_array else pl.read_ndjson
    parts, keys, rows, size = [], set[str](), 0, 0
    try:
        for block in ["".join(text.blocks())] if is_array else text.blocks():
            lines = pl.Series([block]).str.replace_all(NOT_A_RECORD, "")
            if "NaN" in block or "Infinity" in block:
                lines = lines.str.replace_all(_NOT_JSON, "${1}null${2}")
            if not (block := lines.item()).strip():
                continue
            # Before Polars sees them, since its time grows with the square of their number.
            keys.update(lines.str.extract_all(_KEY).explode().unique().drop_nulls())
            rows += lines.str.count_matches(r"\}[\s,]*(?:\{|\]?\s*$)").item()
            size += len(block)
            check_limit(text.name, "columns", len(keys))
            check_density(text.name, rows, len(keys), 4 * size)
            parts.append(parse(block.encode(), infer_schema_length=None))
            check_limit(text.name, "rows", sum(part.height for part in parts))
        frame = pl.concat(parts, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise InvalidInput(
            f"{text.name} is not a table in JSON. Put one whole object on each line, or all of "
            "them in one array, or save it as CSV."
        ) from error
    leaves = _leaves(frame.schema)
    check_shape(text.name, frame.height, len(leaves))
    reading = Reading(format="json" if is_array else "json_lines", encoding=text.encoding)
    return _named(_flat(frame.lazy(), leaves).collect(), leaves, text.name, reading)


def _leaves(schema: pl.Schema) -> list[tuple[str, pl.Expr]]:
    """Each field of a struct is a column, named `struct.field`, and a time span is seconds."""

    def walk(path: str, column: pl.Expr, dtype: object) -> Iterator[tuple[str, pl.Expr]]:
        if isinstance(dtype, pl.Struct):
            for i, field in enumerate(dtype.fields):
                yield from walk(f"{path}.{field.name}", column.struct[i], field.dtype)
        elif isinstance(dtype, pl.Duration):
            yield path, column.dt.total_seconds(fractional=True)
        elif isinstance(dtype, pl.List | pl.Array | pl.Binary):
            yield path, pl.repeat(b"", pl.len())  # of no use, so never unpacked
        else:
            yield path, column

    columns = enumerate(schema.items())
    return [leaf for i, (title, dtype) in columns for leaf in walk(title, pl.nth(i), dtype)]


def _flat(scan: pl.LazyFrame, leaves: list[tuple[str, pl.Expr]]) -> pl.LazyFrame:
    return scan.select(column.alias(str(i)) for i, (_, column) in enumerate(leaves))


def _named(
    frame: pl.DataFrame, leaves: list[tuple[str, pl.Expr]], name: str, reading: Reading
) -> RawTable:
    if frame.is_empty():
        raise InvalidInput(f"{name} has no rows. Upload a table with one row for each example.")
    names = unique_names([path for path, _ in leaves])
    return RawTable(dict(zip(names, (c.alias("cell") for c in frame), strict=True)), [], reading)
