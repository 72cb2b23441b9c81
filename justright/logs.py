"""The log of a server or worker: a record to a line, with the ids at hand and no secret."""

import json
import logging
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import partial

from justright.printable import printable
from justright.redaction import hide_secrets
from justright.settings import Settings

logger = logging.getLogger(__name__)

_fields: ContextVar[Mapping[str, object]] = ContextVar("log_fields")


@contextmanager
def log_fields(**fields: object) -> Iterator[None]:
    """Add these to every record that this thread or asyncio task logs meanwhile."""
    outer = _fields.set({**_fields.get({}), **fields})
    try:
        yield
    finally:
        _fields.reset(outer)


def start_logging(settings: Settings, **fields: object) -> None:
    """Send every record, warning and crash of this process to stderr, with these fields."""
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter(settings, fields))
    level = logging.getLevelNamesMapping()[(settings.log_level or "info").upper()]
    # Below warnings, libraries tell of every message, and some print their requests' headers.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("justright").setLevel(level)
    logging.captureWarnings(True)
    sys.excepthook = lambda _kind, error, _trace: _log_crash(error)
    threading.excepthook = lambda crash: _log_crash(crash.exc_value)


def _log_crash(error: BaseException | None) -> None:
    logger.critical("%s crashed", threading.current_thread().name, exc_info=error)


class LineFormatter(logging.Formatter):
    def __init__(self, settings: Settings, fields: Mapping[str, object]) -> None:
        super().__init__()
        self._fields = fields
        self._hide_secrets = partial(hide_secrets, settings=settings)
        usual = "text" if sys.stderr.isatty() else "json"
        self._as_json = (settings.log_format or usual) == "json"

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = self._hide_secrets(record.getMessage())
        fields = {
            name: self._hide_secrets(value) if isinstance(value, str) else value
            for name, value in {**self._fields, **_fields.get({})}.items()
            if value is not None
        }
        trace = self._hide_secrets(self.formatException(record.exc_info)) if record.exc_info else ""
        if self._as_json:
            head = {"time": time, "level": record.levelname.lower(), "logger": record.name}
            tail = {"exception": trace} if trace else {}
            return json.dumps({**head, "message": message, **fields, **tail}, default=str)
        pairs = (f"{name}={value}" for name, value in fields.items())
        first = " ".join([time, record.levelname, message, *pairs])
        # A traceback quotes users' text, so none of its lines may look like a record.
        return "\n  | ".join(map(printable, [first, *trace.splitlines()]))
