"""What the log says of every attempt."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Engine

from justright.logs import log_fields
from justright.store import census
from justright.store.tasks import Lease

logger = logging.getLogger(__name__)


@contextmanager
def logged_attempt(engine: Engine, lease: Lease) -> Iterator[None]:
    """Name the attempt in every record of the block, and tell how it left its task and job."""
    with log_fields(job_id=lease.job_id, task_id=lease.task_id, attempt=lease.attempt):
        logger.info("Began a %s task", lease.kind)
        began = time.monotonic()
        yield
        seconds = round(time.monotonic() - began, 3)
        with engine.begin() as tx, log_fields(seconds=seconds, **census.of_task(tx, lease.task_id)):
            logger.info("Ended a %s task", lease.kind)
