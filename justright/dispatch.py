"""Wake workers through Celery. A message only carries a task's id: the database is the truth."""

import logging
import sqlite3
from collections.abc import Iterable
from contextlib import closing, nullcontext, suppress
from typing import Any

from celery import Celery
from filelock import FileLock

from justright.settings import Settings
from justright.spec.base import Device

logger = logging.getLogger(__name__)

RUN_TASK = "justright.run_task"
_QUEUE = "justright"
# By the device that a job asks for. A worker listens to auto and to its own kind.
QUEUES: dict[Device, str] = {"auto": _QUEUE, "cpu": f"{_QUEUE}.cpu", "gpu": f"{_QUEUE}.gpu"}
_SOCKET_SECONDS = 2
_POLL_SECONDS = 0.05


class Dispatcher:
    def __init__(self, settings: Settings) -> None:
        self._embedded_file = None if settings.broker_url else settings.folder() / "broker.db"
        url = settings.broker_url or f"sqla+sqlite:///{self._embedded_file}"
        self.celery = Celery("justright", set_as_current=False, fixups=[])
        self.celery.conf.update(
            # Unlike broker_url, these two do not yield to another project's CELERY_BROKER_URL.
            broker_read_url=url,
            broker_write_url=url,
            broker_transport_options=_prepare_transport(url),
            broker_connection_timeout=_SOCKET_SECONDS,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            task_default_queue=_QUEUE,
            accept_content=["json"],
            task_ignore_result=True,
            task_publish_retry=False,
            task_acks_late=True,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
        )
        if self._embedded_file:
            # kombu makes its tables and the queue on first use, and fails if two processes race.
            with FileLock(f"{self._embedded_file}.lock"):
                self._declare(*QUEUES.values())

    def wake(self, task_ids: Iterable[str], device: Device = "auto") -> None:
        """Call it after the commit. It never raises: the sweeper resends what gets lost."""
        try:
            # Not a pooled connection, which can stay broken after the broker is back.
            with self.celery.connection_for_write() as connection:
                for task_id in task_ids:
                    self.celery.send_task(
                        RUN_TASK, [task_id], queue=QUEUES[device], connection=connection
                    )
        except Exception as error:
            logger.warning("Could not wake a worker, so the job waits for the broker: %s", error)

    def ping(self) -> None:
        """Raise unless the broker answers."""
        self._declare(_QUEUE)

    def _declare(self, *queues: str) -> None:
        with self.celery.connection_for_write() as connection:
            channel = connection.default_channel
            # kombu leaves the embedded broker's session open, and its pool would run dry.
            with channel.session if self._embedded_file else nullcontext():
                for queue in queues:
                    channel.queue_declare(queue)

    def prune(self) -> None:
        """Delete delivered messages, which the embedded broker would keep for ever."""
        if self._embedded_file is None:
            return
        # The table may not be there yet, or the file may be busy. The next call will do.
        with (
            suppress(sqlite3.OperationalError),
            closing(sqlite3.connect(self._embedded_file, timeout=1)) as broker,
            broker,
        ):
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")


def _prepare_transport(url: str) -> dict[str, Any]:
    """Options under which a dead or frozen broker costs a request seconds, not minutes."""
    if url.startswith("sqla"):
        from kombu.transport.sqlalchemy import Transport

        # It polls once a second, and refuses the interval as an option.
        Transport.polling_interval = _POLL_SECONDS
        return {"max_retries": 0}
    return {
        "max_retries": 0,
        "socket_timeout": _SOCKET_SECONDS,
        "socket_connect_timeout": _SOCKET_SECONDS,
    }
