"""Open a file by what its bytes say it is, and get its named, untyped columns."""

import gzip
import io
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import IO

import clevercsv
import fastexcel
import polars as pl

from justright.data.archives import ZIP_MAGIC, Archive, is_gzip, refusing_damage
from justright.data.delimited import decode, split_cells
from justright.data.layout import RawTable, find_table
from justright.data.limits import check_limit, check_shape
from justright.data.text import unique_names
from justright.data.wording import listed, quoted
from justright.errors import InvalidInput

FindTable = Callable[[pl.DataFrame, str], RawTable]

_DAMAGE = (
    clevercsv.Error,
    fastexcel.FastExcelError,
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
)


def read_raw_table(path: Path, name: str, find: FindTable = find_table) -> RawTable:
    """`find` picks the table out of the cells of a text or a sheet."""
    with path.open("rb") as stream, refusing_damage(name, *_DAMAGE):
        magic = stream.read(4)
        stream.seek(0)
        if magic == b"PAR1":
            return _read_parquet(stream, name)
        if magic == ZIP_MAGIC:
            return _read_zip(path, Archive(stream, name), find)
        if is_gzip(magic):
            return _read_text(io.BufferedReader(gzip.GzipFile(fileobj=stream)), name, find)
        return _read_text(stream, name, find)


def _read_text(stream: IO[bytes], name: str, find: FindTable) -> RawTable:
    blocks = decode(stream, name)
    head = next(blocks, "")
    if not head.strip():
        raise InvalidInput(f"{name} is empty. Upload a table with one row for each example.")
    start = "".join(head[:200].split())
    if start.startswith('{"'):
        return _read_json_lines("".join(chain([head], blocks)), name)
    if start.startswith(("[{", "[[", "<?xml", "<!", "<html")):
        raise InvalidInput(f"{name} is a JSON, XML or HTML document, not a table. Save it as CSV.")
    return find(split_cells(head, blocks, name), name)


def _read_json_lines(text: str, name: str) -> RawTable:
    check_limit(name, "rows", text.count("\n"))
    try:
        return _flatten(pl.read_ndjson(text.encode(), infer_schema_length=None), name)
    except pl.exceptions.PolarsError as error:
        raise InvalidInput(
            f"{name} is not JSON Lines. Put one whole JSON object on each line, or save it as CSV."
        ) from error


def _read_parquet(stream: IO[bytes], name: str) -> RawTable:
    scan = pl.scan_parquet(stream)
    check_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    return _flatten(scan.collect(), name)


def _read_zip(path: Path, archive: Archive, find: FindTable) -> RawTable:
    if archive.is_workbook:
        return _read_workbook(path, archive.name, find)
    if len(archive.files) != 1:
        raise InvalidInput(
            f"{archive.name} holds {listed(archive.files) or 'no file'}. "
            "Upload one table on its own, or folders of images."
        )
    return _read_text(archive.open(archive.files[0]), archive.name, find)


def _read_workbook(path: Path, name: str, find: FindTable) -> RawTable:
    workbook = fastexcel.read_excel(path.read_bytes())
    sheets = [
        workbook.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
        for sheet in workbook.sheet_names
    ]
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    check_shape(name, sheet.height, sheet.width)
    table = find(sheet.to_polars(), name)
    if sum(sheet.height > 0 for sheet in sheets) > 1:
        table.warnings.append(f"Only the largest sheet, {quoted(sheet.name)}, was read.")
    return table


def _flatten(frame: pl.DataFrame, name: str) -> RawTable:
    """Make each field of a struct a column, named `struct.field`, and time spans seconds."""

    def leaves(column: pl.Series, path: str) -> list[tuple[str, pl.Series]]:
        column = column.alias("cell")
        if isinstance(column.dtype, pl.Duration):
            column = column.dt.total_seconds(fractional=True)
        if not isinstance(column.dtype, pl.Struct):
            return [(path, column)]
        fields = column.struct.unnest()
        return [leaf for field in fields for leaf in leaves(field, f"{path}.{field.name}")]

    found = [leaf for column in frame for leaf in leaves(column, column.name)]
    if frame.is_empty():
        raise InvalidInput(f"{name} has no rows. Upload a table with one row for each example.")
    check_shape(name, frame.height, len(found))
    paths, columns = zip(*found, strict=True)
    return RawTable(dict(zip(unique_names(paths), columns, strict=True)), [])
