"""Store a row together with the folder that it names."""

from pathlib import Path
from typing import Any

from sqlalchemy import Engine, Table, select
from sqlalchemy.exc import DBAPIError

from justright.store.artifacts import Artifacts
from justright.store.sql import insert_if_new, new_id


def add_once(
    engine: Engine, artifacts: Artifacts, table: Table, row: dict[str, Any], source: Path
) -> None:
    """If another request adds the row's id meanwhile, that one stands."""
    # A folder of its own: a simultaneous upload must not overwrite files that a worker reads.
    folder = f"{table.name}s/{row['id']}.{new_id()}"
    try:
        artifacts.put_folder(source, folder)
        with engine.begin() as tx:
            tx.execute(insert_if_new(tx, table).values(**row, folder=folder))
            stored = tx.scalar(select(table.c.folder).where(table.c.id == row["id"]))
    except BaseException as error:
        # The connection may have broken after the commit, and then the row names these files.
        if not (isinstance(error, DBAPIError) and error.connection_invalidated):
            artifacts.discard(folder)
        raise
    if stored != folder:
        artifacts.discard(folder)
