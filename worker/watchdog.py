"""End a worker whose task has hung, since its recorder would renew the lease for ever."""

import faulthandler
import logging
import os
import socket
import sys
import threading
import traceback
from dataclasses import dataclass
from typing import NoReturn

from justright.logs import log_fields
from justright.store import splitting
from justright.store.tasks import Lease
from justright.worker.runner import Runner

logger = logging.getLogger(__name__)

CHECK_SECONDS = 1.0


@dataclass
class Watchdog:
    """A task shows progress by asking whether to stop, which it does at every step."""

    runner: Runner
    _seen: tuple[Lease | None, int] = (None, 0)
    # Counted in checks, so that the time in which the whole process was paused does not count.
    _stalled_seconds: float = 0.0

    def check(self) -> None:
        limit = self.runner.settings.stall_seconds
        # Code that hangs with the interpreter's lock stops this thread too. This timer needs none.
        faulthandler.dump_traceback_later(2 * limit, exit=True)
        lease, _ = seen = self.runner.lease, self.runner.polls
        self._stalled_seconds = self._stalled_seconds + CHECK_SECONDS if seen == self._seen else 0
        self._seen = seen
        if lease and self._stalled_seconds >= limit:
            self._end_process(lease)

    def _end_process(self, lease: Lease) -> NoReturn:
        """A thread cannot be stopped from outside. The supervisor starts a new process."""
        settings = self.runner.settings
        cause = (
            f"Its worker on {socket.gethostname()} hung: it made no progress for "
            f"{settings.stall_seconds:g} s, and its log says where. If one step needs that long, "
            "raise JUSTRIGHT_STALL_SECONDS."
        )
        try:
            training = sys._current_frames()[threading.main_thread().ident or 0]
            stack = "".join(traceback.format_stack(training))
            with log_fields(job_id=lease.job_id, task_id=lease.task_id, attempt=lease.attempt):
                logger.error("The task has hung, so the worker ends. It was at:\n%s", stack)
            with self.runner.engine.begin() as tx:
                splitting.retry_after_death(tx, lease, cause, settings.max_attempts)
        finally:
            os._exit(1)
