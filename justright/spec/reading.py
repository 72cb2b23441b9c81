"""What the reader decides about a file, and how a user overrules it."""

import codecs
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator
from pydantic_core import from_json

from justright.spec.base import Spec

ColumnKind = Literal["number", "category", "date", "ignored"]
DateOrder = Literal["day_first", "month_first", "year_first"]
DecimalMark = Literal[".", ","]
FileFormat = Literal["text", "xlsx", "xls", "parquet", "json", "json_lines", "npz"]

DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


class SpellingOptions(Spec):
    """How a file spells its table. Whatever is left out, the file itself decides."""

    sheet: str | None = Field(
        default=None, description="The sheet of a workbook, or the file in a zip, by name."
    )
    encoding: str | None = Field(default=None, description="Of text, such as utf-8 or cp1252.")
    delimiter: str | None = Field(
        default=None,
        description="Between cells: one character, or comma, semicolon, tab, bar or space.",
    )
    header_row: int | None = Field(
        default=None,
        ge=0,
        le=2**31,
        description="The line with the column names, counted from 1, or 0 for no header.",
    )
    decimal: DecimalMark | None = Field(default=None, description="The decimal mark of numbers.")
    date_order: DateOrder | None = Field(default=None, description="How to read 01/02/2024.")
    missing: list[str] = Field(
        default=[], description="More words or numbers that stand for no value, such as -999."
    )

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            name = codecs.lookup(encoding or "utf-8").name
            name = name if "\n".encode(name).count(b"\n") else ""
        except (LookupError, ValueError):
            name = ""
        # The last are ways to escape text, and can give characters that no text may hold.
        if not name or name.endswith(("escape", "utf-7", "idna", "punycode")):
            raise ValueError("this is no text encoding. Try utf-8, utf-16 or cp1252")
        return encoding or None

    @field_validator("delimiter")
    @classmethod
    def _is_one_character(cls, given: str | None) -> str | None:
        mark = {**DELIMITER_NAMES, "\\t": "\t"}.get((given or "").lower(), given)
        if mark and (len(mark) > 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise ValueError(f"give one ASCII character, or one of {', '.join(DELIMITER_NAMES)}")
        return mark or None

    @field_validator("missing")
    @classmethod
    def _without_blanks(cls, words: list[str]) -> list[str]:
        return [word.strip() for word in words if word.strip()]


class ReadOptions(SpellingOptions):
    """An override for each decision of the reader."""

    kinds: dict[str, ColumnKind] = Field(
        default={},
        description="The kind of a column, by name: number, category, date or ignored. "
        "In a form, a JSON object.",
    )

    @field_validator("kinds", mode="before")
    @classmethod
    def _from_json(cls, kinds: Any) -> Any:
        return from_json(kinds or "{}") if isinstance(kinds, str) else kinds


class Reading(BaseModel):
    """What was decided. A field is null where the file leaves nothing to decide."""

    format: FileFormat
    sheet: str | None = None
    other_sheets: list[str] = []
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = Field(default=None, description="Counted from 1; 0 for no header.")
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
