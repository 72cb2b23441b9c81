"""Hold a task's lease and write its progress, off the training thread."""

import logging
import threading
import time
from collections import deque
from contextvars import copy_context
from typing import Self

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError, OperationalError

from justright.store import progress
from justright.store.progress import Checkpointed, Progress
from justright.store.tasks import Lease

logger = logging.getLogger(__name__)

_BATCH_SECONDS = 0.05
_RENEW_SECONDS = 0.4  # also how soon a cancel is noticed when epochs are long
_RETRY_SECONDS = 1.0


class Recorder:
    """On leaving the context, everything that was added is stored, or the reason is raised."""

    def __init__(self, engine: Engine, lease: Lease) -> None:
        self.should_stop = False
        self._engine = engine
        self._lease = lease
        self._pending: deque[Progress] = deque()
        self._checkpoints_added = self._checkpoints_stored = 0
        self._has_news = threading.Event()
        self._closing = threading.Event()
        self._error: Exception | None = None
        # The context carries the task's ids to this thread's log.
        self._thread = threading.Thread(
            target=copy_context().run, args=[self._run], name="recorder", daemon=True
        )

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._closing.set()
        self._has_news.set()
        self._thread.join()
        self.check()

    def check(self) -> None:
        """Raise if nothing more can be stored, so that no file is written for nobody."""
        if self._error:
            raise self._error

    @property
    def is_behind(self) -> bool:
        """Whether the name of a checkpoint has yet to be stored."""
        return self._checkpoints_stored < self._checkpoints_added

    def add(self, item: Progress) -> None:
        self._checkpoints_added += isinstance(item, Checkpointed)
        self._pending.append(item)
        self._has_news.set()

    def _run(self) -> None:
        try:
            while not self._closing.is_set():
                self._has_news.wait(_RENEW_SECONDS)
                self._has_news.clear()
                self._flush()
                self._closing.wait(_BATCH_SECONDS)
            if self._pending:
                self._flush()
        except Exception as error:
            self._error = error
            self.should_stop = True

    def _flush(self) -> None:
        """Write what is pending. Training goes on through an outage as long as the lease."""
        batch = [self._pending.popleft() for _ in range(len(self._pending))]
        give_up_at = time.monotonic() + self._lease.seconds
        while True:
            try:
                with self._engine.begin() as tx:
                    self.should_stop = progress.record(tx, self._lease, batch)
                self._checkpoints_stored += sum(isinstance(each, Checkpointed) for each in batch)
                return
            except DBAPIError as error:
                may_pass = isinstance(error, OperationalError) or error.connection_invalidated
                if not may_pass or time.monotonic() > give_up_at:
                    raise
                logger.warning("Job %s cannot save progress: %s", self._lease.job_id, error.orig)
                time.sleep(_RETRY_SECONDS)
