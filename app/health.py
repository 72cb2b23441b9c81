"""Whether this server is running, and whether the database and the broker answer it."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from fastapi import APIRouter, HTTPException, Request

from justright.dispatch import Dispatcher
from justright.errors import JustrightError
from justright.settings import Settings
from justright.store.database import connect

logger = logging.getLogger(__name__)

router = APIRouter(tags=["operations"])

_PATIENCE_SECONDS = 2


class Probe:
    """One check at a time, in a thread of its own: a frozen service holds up nothing else."""

    def __init__(self, check: Callable[[], None], trouble: str) -> None:
        self._check, self._trouble = check, trouble
        self._thread = ThreadPoolExecutor(1, "probe")
        self._latest: Future[str | None] | None = None

    async def trouble(self) -> str | None:
        """What is wrong, in words that anyone may read."""
        if self._latest is None or self._latest.done():
            self._latest = self._thread.submit(self._run)
        answer = asyncio.wrap_future(self._latest)
        await asyncio.wait([answer], timeout=_PATIENCE_SECONDS)
        return answer.result() if answer.done() else self._trouble

    def _run(self) -> str | None:
        try:
            self._check()
        except JustrightError as error:
            return str(error)
        except Exception as error:
            logger.warning("%s The check raised: %s", self._trouble, error)
            return self._trouble
        return None


def probes_of(settings: Settings, dispatcher: Dispatcher) -> list[Probe]:
    return [
        Probe(partial(_check_database, settings), "The database does not answer."),
        Probe(dispatcher.ping, "The broker does not answer, so new jobs wait for it."),
    ]


def _check_database(settings: Settings) -> None:
    from justright.store.migrate import require_current  # Alembic would slow the server's start

    # A new connection, because connecting has a timeout and a pooled one's query has none.
    engine = connect(settings)
    try:
        require_current(engine)
    finally:
        engine.dispose()


@router.get("/livez")
async def check_liveness() -> dict[str, str]:
    """200 while this process answers, whatever else is down."""
    return {"status": "ok"}


@router.get("/healthz")
async def check_readiness(request: Request) -> dict[str, str]:
    """200 when the database and the broker answer, and 503 within two seconds when not."""
    troubles = await asyncio.gather(*(probe.trouble() for probe in request.app.state.probes))
    if any(troubles):
        raise HTTPException(503, " ".join(filter(None, troubles)), {"Retry-After": "2"})
    return {"status": "ok"}
