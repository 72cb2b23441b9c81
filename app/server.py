"""Serve the application with uvicorn."""

import gc
import socket

import uvicorn

from justright.app.main import create_app
from justright.app.poller import Poller
from justright.chores import repeating
from justright.logs import start_logging
from justright.settings import Settings
from justright.store import tidying

_GRACE_SECONDS = 5


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, poller: Poller) -> None:
        super().__init__(config)
        self._poller = poller

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # The lifespan's shutdown is too late for this: uvicorn first waits for open streams.
        self._poller.close()
        await super().shutdown(sockets)


def serve(settings: Settings, host: str, port: int) -> None:
    """Answer requests until SIGTERM or SIGINT."""
    start_logging(settings)
    app = create_app(settings)
    config = uvicorn.Config(
        app,
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        server_header=False,
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    shared = app.state.services
    # A full collection walks every imported library, and all requests wait for it.
    gc.freeze()

    def tidy() -> None:
        tidying.tidy_cache(shared.engine, shared.artifacts, settings.cache_size)
        tidying.empty_trash(shared.engine, shared.artifacts)

    with repeating("tidying of files", tidy, tidying.TIDY_SECONDS):
        _Server(config, shared.poller).run()
