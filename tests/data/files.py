"""Write the containers that tables come in."""

import io
import zipfile
from xml.sax.saxutils import escape

import polars as pl

_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(files: dict[str, str | bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def as_parquet(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(content := io.BytesIO())
    return content.getvalue()


def workbook(*sheets: list[list] | str) -> bytes:
    """The sheets are named S1, S2 and so on. Each is rows, or their XML."""
    numbers = range(1, len(sheets) + 1)
    titles = "".join(f'<sheet name="S{i}" sheetId="{i}" r:id="s{i}"/>' for i in numbers)
    return zipped(
        {
            "_rels/.rels": _links([("a", "officeDocument", "xl/workbook.xml")]),
            "xl/workbook.xml": f'<workbook xmlns:r="{_LINKS}"><sheets>{titles}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": _links(
                [(f"s{i}", "worksheet", f"worksheets/{i}.xml") for i in numbers]
            ),
            **{f"xl/worksheets/{i}.xml": _sheet(rows) for i, rows in enumerate(sheets, 1)},
        }
    )


def _links(links: list[tuple[str, str, str]]) -> str:
    tags = (
        f'<Relationship Id="{i}" Type="{_LINKS}/{kind}" Target="{to}"/>' for i, kind, to in links
    )
    return f"<Relationships>{''.join(tags)}</Relationships>"


def _sheet(rows: list[list] | str) -> str:
    if not isinstance(rows, str):
        rows = "".join(f"<row>{''.join(map(_cell, row))}</row>" for row in rows)
    return f"<worksheet><sheetData>{rows}</sheetData></worksheet>"


def _cell(value) -> str:
    if isinstance(value, int | float):
        return f"<c><v>{value}</v></c>"
    return f'<c t="inlineStr"><is><t>{escape(str(value or ""))}</t></is></c>'
