"""Keeps the server and the workers running, and takes them along when it ends."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import psutil

from justright.cli.child import GRACE_S
from justright.cli.slots import Slot

logger = logging.getLogger(__name__)

FIRST_DELAY_S = 0.5
LONGEST_DELAY_S = 10.0  # so that a dead worker's job is soon running again
LONGEST_FROZEN_S = 20.0
STEADY_AFTER_S = 60.0


def restart_delay(previous: float, lived: float) -> float:
    """Wait twice as long after each quick death, and start afresh after a steady run."""
    if lived >= STEADY_AFTER_S:
        return FIRST_DELAY_S
    return min(max(2 * previous, FIRST_DELAY_S), LONGEST_DELAY_S)


class Child:
    """A process of `justright.cli.child`, started again whenever it dies."""

    def __init__(self, name: str, arguments: Sequence[str], env: Mapping[str, str]) -> None:
        self.name = name
        # -P: a torch.py or a worker/ in the user's folder must not be imported.
        self._command = [sys.executable, "-P", "-m", "justright.cli.child", *arguments]
        self._env = {**os.environ, **env}
        self._delay = 0.0
        self._start()

    def _start(self) -> None:
        # In a session of its own, so that Ctrl-C reaches only the supervisor.
        self._process = subprocess.Popen(
            self._command, env=self._env, stdin=subprocess.PIPE, start_new_session=True
        )
        self._started_at = self._moved_at = time.monotonic()
        self._restart_at: float | None = None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def keep_alive(self) -> None:
        now = time.monotonic()
        if self.alive:
            self._kill_if_frozen(now)
        elif self._restart_at is None:
            self.release()
            self._delay = restart_delay(self._delay, now - self._started_at)
            self._restart_at = now + self._delay
            code = self._process.returncode
            cause = f"signal {-code}" if code < 0 else f"exit code {code}"
            logger.warning(
                "The %s ended with %s. Restarting it in %g s.", self.name, cause, self._delay
            )
        elif now >= self._restart_at:
            self._start()

    def _kill_if_frozen(self, now: float) -> None:
        """A stopped process keeps its GPU, and may hold SQLite's only write lock."""
        if psutil.Process(self._process.pid).status() != psutil.STATUS_STOPPED:
            self._moved_at = now
        elif now - self._moved_at > LONGEST_FROZEN_S:
            logger.warning("The %s has been frozen for %g s.", self.name, LONGEST_FROZEN_S)
            self._process.kill()

    def release(self) -> None:
        """Close the lifeline, which tells the child to end."""
        assert self._process.stdin is not None
        self._process.stdin.close()

    def reap(self, deadline: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(max(0.0, deadline - time.monotonic()))
        self._process.kill()
        self._process.wait()


class Supervisor:
    def __init__(self) -> None:
        self.children: list[Child] = []

    def start_server(self, host: str, port: int) -> Child:
        self.children.append(Child("server", ["server", host, str(port)], {}))
        return self.children[-1]

    def start_workers(self, slots: Sequence[Slot]) -> None:
        for number, slot in enumerate(slots, start=1):
            threads = str(slot.threads)
            self.children.append(
                Child(
                    f"worker {number} ({slot.device}, threads: {threads})",
                    ["worker", slot.device, threads],
                    slot.environment,
                )
            )

    def watch(self, until: Callable[[], bool] = lambda: False, every_s: float = 0.2) -> None:
        while not until():
            for child in self.children:
                child.keep_alive()
            time.sleep(every_s)

    def stop(self) -> None:
        for child in self.children:
            child.release()
        deadline = time.monotonic() + GRACE_S + 1
        for child in self.children:
            child.reap(deadline)


@contextmanager
def supervising() -> Iterator[Supervisor]:
    """Ctrl-C and SIGTERM end the block quietly, once every child is gone."""
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, signal.default_int_handler)
    supervisor = Supervisor()
    with suppress(KeyboardInterrupt):
        try:
            yield supervisor
        finally:
            supervisor.stop()
