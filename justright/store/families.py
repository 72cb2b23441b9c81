"""Datasets of one file and one target hold the same rows, so they share what is counted of them."""

import hashlib
from typing import Literal

from sqlalchemy import Connection, select, update

from justright.data.info import DatasetInfo
from justright.store.sql import insert_if_new
from justright.store.tables import deleted_dataset, family


def of_new_dataset(tx: Connection, info: DatasetInfo, upload_id: str | None) -> str:
    earlier = tx.scalar(select(deleted_dataset.c.family).where(deleted_dataset.c.id == info.id))
    origin = repr((upload_id or info.id, sorted(info.targets)))
    return earlier or hashlib.sha256(origin.encode()).hexdigest()


def count_one(tx: Connection, family_id: str, what: Literal["certify_jobs", "reveals"]) -> int:
    """The new count. Its row is locked until the commit, so nobody else gets that number."""
    tx.execute(insert_if_new(tx, family).values(id=family_id))
    raised = update(family).where(family.c.id == family_id).values({what: family.c[what] + 1})
    number: int = tx.execute(raised.returning(family.c[what])).scalar_one()
    return number
