"""Files as they were uploaded, so that they can be read another way without a second upload."""

import hashlib
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Row, delete, exists, select, update

from justright.errors import NotFound
from justright.store.artifacts import Artifacts
from justright.store.folders import add_once
from justright.store.sql import now
from justright.store.tables import dataset, upload
from justright.views import Upload

FILE = "upload"
UNUSED_SECONDS = 24 * 3600
_ID_LENGTH = 24


def add(engine: Engine, artifacts: Artifacts, source: Path, name: str) -> Upload:
    """Store a folder that holds FILE alone. Equal bytes are stored once, under the latest name."""
    with (source / FILE).open("rb") as file:
        upload_id = hashlib.file_digest(file, "sha256").hexdigest()[:_ID_LENGTH]
        added = Upload(id=upload_id, name=name, bytes=file.tell())
    with engine.begin() as tx:
        is_known = _touch(tx, upload_id, name=name)
    if not is_known:
        add_once(engine, artifacts, upload, added.model_dump(), source)
    discard_unused(engine, artifacts)
    return added


def use(engine: Engine, artifacts: Artifacts, upload_id: str, scratch: Path) -> tuple[Path, str]:
    """Its file on this host's disk, and its name."""
    with engine.begin() as tx:
        found = _touch(tx, upload_id)
    if found is None:
        raise NotFound(
            f"There is no upload {upload_id!r}. One that no dataset is made of is kept for a day. "
            "Upload the file again."
        )
    return artifacts.local_folder(found.folder, scratch) / FILE, found.name


def discard_unused(engine: Engine, artifacts: Artifacts) -> None:
    is_stale = upload.c.used_at < now(-UNUSED_SECONDS)
    is_needed = exists(select(dataset.c.id).where(dataset.c.upload_id == upload.c.id))
    with engine.begin() as tx:
        query = delete(upload).where(is_stale, ~is_needed).returning(upload.c.folder)
        folders = tx.scalars(query).all()
    for folder in folders:
        artifacts.discard(folder)


def _touch(tx: Connection, upload_id: str, **changes: str) -> Row[Any] | None:
    query = update(upload).where(upload.c.id == upload_id).values(used_at=now(), **changes)
    return tx.execute(query.returning(upload.c.folder, upload.c.name)).first()
