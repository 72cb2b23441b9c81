"""One page of a long list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Query
from sqlalchemy import Connection

PAGE_SIZE = 25

PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
Row = TypeVar("Row")


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: Sequence[Row]
    number: int
    has_older: bool


def page_of(
    list_recent: Callable[[Connection, int, int], Sequence[Row]], tx: Connection, number: int
) -> Page[Row]:
    # One row more than is shown tells whether there is another page, without counting.
    rows = list_recent(tx, PAGE_SIZE + 1, (number - 1) * PAGE_SIZE)
    return Page(rows[:PAGE_SIZE], number, has_older=len(rows) > PAGE_SIZE)
