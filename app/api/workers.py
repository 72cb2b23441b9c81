"""The workers."""

from fastapi import APIRouter

from justright.app.dependencies import Database
from justright.store import workers
from justright.views import WorkerStatus

router = APIRouter(tags=["workers"])


@router.get("/workers")
def list_workers(db: Database) -> list[WorkerStatus]:
    """The live ones first. One that went silent without saying goodbye is listed for a day."""
    with db.begin() as tx:
        return workers.list_all(tx)
