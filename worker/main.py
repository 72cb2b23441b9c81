"""One long-lived worker: warm up, then run tasks one at a time until told to stop."""

import logging
import os
import signal
import socket
from contextlib import suppress
from functools import partial
from types import FrameType

from celery.exceptions import WorkerShutdown
from celery.worker import state as celery_state
from sqlalchemy.exc import OperationalError

from justright.chores import repeating
from justright.dispatch import QUEUES, RUN_TASK, Dispatcher
from justright.logs import start_logging
from justright.pipeline.training import warm_up
from justright.settings import Settings
from justright.store.artifacts import Artifacts
from justright.store.database import connect
from justright.store.sql import new_id
from justright.store.tidying import TIDY_SECONDS, tidy_cache
from justright.store.workers import Worker, kind_of
from justright.worker.heartbeat import BEAT_SECONDS, Heartbeat
from justright.worker.runner import Runner
from justright.worker.sweeper import SWEEP_SECONDS, resend_lost_wake_ups
from justright.worker.watchdog import CHECK_SECONDS, Watchdog

logger = logging.getLogger(__name__)

_PRUNE_SECONDS = 60


def run_worker(settings: Settings, device: str, threads: int) -> None:
    """Return after SIGTERM or SIGINT, with any unfinished task back in the queue."""
    worker_id = new_id()
    start_logging(settings, worker_id=worker_id)
    engine, artifacts, dispatcher = connect(settings), Artifacts(settings), Dispatcher(settings)
    machine = warm_up(device, threads)
    me = Worker(
        id=worker_id,
        host=socket.gethostname(),
        pid=os.getpid(),
        device=machine.device,
        threads=machine.threads,
        memory_bytes=machine.memory_bytes,
    )
    logger.info("Ready on %s, with %d threads on %s", me.host, me.threads, me.device)
    runner = Runner(settings, engine, artifacts, dispatcher, machine, me.id)
    heartbeat = Heartbeat(engine, settings, me)
    tidy = partial(tidy_cache, engine, artifacts, settings.cache_size)
    try:
        with (
            repeating("heartbeat", heartbeat.beat, BEAT_SECONDS),
            repeating("sweep", partial(resend_lost_wake_ups, runner), SWEEP_SECONDS),
            repeating("watchdog", Watchdog(runner).check, CHECK_SECONDS),
            repeating("pruning of the broker", dispatcher.prune, _PRUNE_SECONDS),
            repeating("tidying of the cache", tidy, TIDY_SECONDS),
        ):
            _consume(runner)
    finally:
        with suppress(OperationalError):
            heartbeat.leave()


def _consume(runner: Runner) -> None:
    celery = runner.dispatcher.celery
    celery.set_current()  # Celery looks tasks up in the current app

    def run_task(task_id: str) -> None:
        runner.run(task_id)

    celery.task(name=RUN_TASK, shared=False)(run_task)
    # Solo, because CUDA cannot start after a fork. No event loop, because training blocks it.
    consumer = celery.WorkController(
        hostname=f"{runner.worker_id}@{socket.gethostname()}",
        queues=[QUEUES["auto"], QUEUES[kind_of(runner.machine.device)]],
        pool_cls="solo",
        concurrency=1,
        use_eventloop=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, partial(_shut_down, runner))
    consumer.start()
    if not runner.shutting_down:
        raise SystemExit("The worker stopped on an error from the broker.")


def _shut_down(runner: Runner, _number: int, _frame: FrameType | None) -> None:
    already, runner.shutting_down = runner.shutting_down, True
    celery_state.should_stop = os.EX_OK
    # Celery would only look at that flag after its current wait for a message.
    if runner.idle_since is not None and not already:
        raise WorkerShutdown(os.EX_OK)
