"""Work that a server or a worker repeats in the background."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def repeating(name: str, chore: Callable[[], None], seconds: float) -> Iterator[None]:
    """Do a chore in a thread of its own, now and at every interval, whatever it raises."""
    stopped = threading.Event()

    def repeat() -> None:
        while not stopped.is_set():
            try:
                chore()
            except Exception as error:
                logger.warning("The %s failed, and will be tried again: %s", name, error)
            stopped.wait(seconds)

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(timeout=1)
