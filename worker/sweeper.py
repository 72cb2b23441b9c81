"""Send a wake-up again when a task stays queued although this worker has nothing to do."""

import time

from justright.store import sweeping, workers
from justright.worker.runner import Runner

SWEEP_SECONDS = 1.0
_UNANSWERED_SECONDS = 2


def resend_lost_wake_ups(runner: Runner) -> None:
    """Busy workers resend nothing, so a long queue does not fill the broker with copies."""
    idle_since = runner.idle_since
    if idle_since is None or time.monotonic() - idle_since < SWEEP_SECONDS:
        return
    with runner.engine.begin() as tx:
        task_ids = sweeping.take_unanswered(tx, _UNANSWERED_SECONDS, runner.worker_id)
    # To its own kind, or workers that cannot take the tasks might swallow every copy.
    runner.dispatcher.wake(task_ids, workers.kind_of(runner.machine.device))
