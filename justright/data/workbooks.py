"""Get the cells of one sheet of an Excel workbook."""

import json
import re
import subprocess
import sys
from pathlib import Path

import fastexcel
import polars as pl

from justright.data.archives import Archive, choose_part
from justright.data.decoding import ROWS_AROUND_A_TABLE
from justright.data.grid import ROW, Grid
from justright.data.limits import check_density, check_shape
from justright.errors import InvalidInput, TooLarge
from justright.spec.reading import Reading

Loaded = tuple[pl.DataFrame, str, list[str]]  # the cells, their sheet, and the other sheets

XLS_MAGIC = b"\xd0\xcf\x11\xe0"
LARGE = 2**24  # unpacked bytes
_PIECE = 2**22
# A row, or a cell that holds something, with its place.
_PLACE = r"""<(?:\w+:)?(?:c|row)\s(?:[^>]*\s)?r\s*=\s*["'][A-Za-z]*\d+["'](?:[^>]*[^/>])?>"""


def read_sheet(path: Path, name: str, archive: Archive | None, wanted: str | None) -> Grid:
    """`archive` is None for the old format, xls."""
    if archive:
        for file in archive.files:
            _check_extent(archive, file)
    is_small = archive and sum(map(archive.size, archive.files)) < LARGE
    cells, sheet, others = (_load if is_small else _load_apart)(path, name, wanted)
    reading = Reading(format="xlsx" if archive else "xls", sheet=sheet, other_sheets=others)
    return Grid(name, reading, lambda: iter([cells.with_row_index(ROW, offset=1)]), cells.height)


def _check_extent(archive: Archive, file: str) -> None:
    """The library makes room for every cell up to the farthest one."""
    rows, columns, rest = 0, 0, b""
    with archive.open(file) as stream:
        if not re.search(rb"<(\w+:)?worksheet\b", piece := stream.read(_PIECE)):
            return
        while piece:
            tags = pl.Series([(rest + piece).decode("latin-1")]).str.extract_all(_PLACE).explode()
            places = tags.str.extract_groups(r"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""").struct.unnest()
            in_cells = places.filter(pl.nth(0) != "")
            numbers = (in_cells if in_cells.height else places).to_series(1)
            rows = max(rows, *(int(row[:12]) for row in numbers.drop_nulls().unique()), 0)
            columns = max(columns, *map(_column_number, in_cells.to_series(0).unique()), 1)
            check_density(archive.name, rows, columns, archive.size(file) // 2)
            rest, piece = piece[-1000:], stream.read(_PIECE)


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(letters[:8].upper()[::-1]))


def _load_apart(path: Path, name: str, wanted: str | None) -> Loaded:
    """In another process: fastexcel holds the interpreter's lock, and an xls can make it abort."""
    # Not multiprocessing, whose fork would copy the locks that a server's other threads hold.
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=json.dumps([str(path), name, wanted]).encode(),
        capture_output=True,
        check=False,
    )
    if child.returncode:
        raise InvalidInput(f"{name} is damaged, or too large for the memory. Save it as CSV.")
    line, _, cells = child.stdout.partition(b"\n")
    answer = json.loads(line)
    if "refusal" in answer:
        raise (TooLarge if answer["too_large"] else InvalidInput)(answer["refusal"])
    return pl.read_ipc_stream(cells), answer["sheet"], answer["others"]


def _answer_parent() -> None:
    """A line of JSON, and then the cells."""
    path, name, wanted = json.load(sys.stdin)
    try:
        cells, sheet, others = _load(Path(path), name, wanted)
    except (InvalidInput, TooLarge) as error:
        json.dump({"refusal": str(error), "too_large": isinstance(error, TooLarge)}, sys.stdout)
        return
    sys.stdout.buffer.write(json.dumps({"sheet": sheet, "others": others}).encode() + b"\n")
    sys.stdout.buffer.write(cells.write_ipc_stream(None).getbuffer())


def _load(path: Path, name: str, wanted: str | None) -> Loaded:
    try:
        workbook = fastexcel.read_excel(path.read_bytes())
        titles = workbook.sheet_names
        tried = [choose_part(name, "sheet", titles, wanted)] if wanted else titles
        sheet, empty = None, set()
        for title in tried:
            other = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if not other.height:
                empty.add(title)
            sheet = max(sheet or other, other, key=_prominence)
        if sheet is None:
            raise InvalidInput(f"{name} has no sheet. Upload a workbook that holds a table.")
        check_shape(name, sheet.height - ROWS_AROUND_A_TABLE, sheet.width)
        texts, title = sheet.to_polars(), sheet.name
        numbers = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="float")
        columns = map(_in_full, texts, numbers.to_polars())
    except (fastexcel.FastExcelError, ValueError) as error:
        raise InvalidInput(
            f"{name} is damaged, needs a password or is no workbook. Save it again as xlsx."
        ) from error
    cells = pl.DataFrame({str(i): column for i, column in enumerate(columns)} or {"0": [""]})
    return cells, title, [other for other in titles if other != title and other not in empty]


def _prominence(sheet: fastexcel.ExcelSheet) -> tuple[bool, int]:
    return sheet.visible == "visible" and sheet.height > 1, sheet.height * sheet.width


def _in_full(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds a number to nine decimals."""
    is_rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return texts.scatter(is_rounded.arg_true(), numbers.filter(is_rounded).cast(pl.String))


if __name__ == "__main__":
    _answer_parent()
