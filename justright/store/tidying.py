"""Free the files of what was deleted, in the artifact store and on every host."""

from collections.abc import Collection

from sqlalchemy import Connection, Engine, delete, select, union_all, update

from justright.store.artifacts import Artifacts
from justright.store.sql import insert_if_new, now
from justright.store.tables import dataset, job, model, trash

TIDY_SECONDS = 5
_SECOND_LOOK_SECONDS = 60
_EMPTIED_AT_ONCE = 100


def throw_away(tx: Connection, folders: Collection[str]) -> None:
    """The caller discards them after the commit.

    They are discarded again later, in case it dies first, the store is away, or a worker that has
    lost its task still writes there.
    """
    add = insert_if_new(tx, trash).values(due_at=now(_SECOND_LOOK_SECONDS))
    tx.execute(add, [{"folder": folder} for folder in folders])


def empty_trash(engine: Engine, artifacts: Artifacts) -> None:
    with engine.begin() as tx:
        due = select(trash.c.folder).where(trash.c.due_at < now()).limit(_EMPTIED_AT_ONCE)
        folders = tx.scalars(due).all()
    for folder in folders:
        is_gone = artifacts.discard(folder)
        later = update(trash).values(due_at=now(_SECOND_LOOK_SECONDS))
        with engine.begin() as tx:
            tx.execute((delete(trash) if is_gone else later).where(trash.c.folder == folder))


def discard_if_deleted(engine: Engine, artifacts: Artifacts, job_id: str) -> None:
    """For a worker that lost its task, and may have been frozen for any length of time."""
    with engine.begin() as tx:
        is_deleted = tx.scalar(select(job.c.id).where(job.c.id == job_id)) is None
    if is_deleted:
        artifacts.discard(f"jobs/{job_id}")


def tidy_cache(engine: Engine, artifacts: Artifacts, most_bytes: int) -> None:
    """Drop this host's copies of what was deleted, and keep the rest within the limit."""
    if not (cached := artifacts.cache.folders()):
        return
    named = (select(each.c.folder).where(each.c.folder.in_(cached)) for each in (dataset, model))
    being_read = select(dataset.c.folder).join(job).where(job.c.state == "running")
    with engine.begin() as tx:
        existing = set(tx.scalars(union_all(*named)))
        in_use = set(tx.scalars(being_read.where(dataset.c.folder.in_(cached))))
    for folder in set(cached) - existing:
        artifacts.cache.remove(folder)
    artifacts.cache.shrink(most_bytes, in_use)
