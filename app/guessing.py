"""A limit on wrong tokens that locks out nobody who holds a proper one."""

import logging
from dataclasses import dataclass, field
from time import monotonic

from cachetools import LRUCache
from fastapi import HTTPException

from justright.settings import SHORTEST_SAFE_TOKEN

logger = logging.getLogger(__name__)

MOST_FAILURES = 20
WINDOW_SECONDS = 60
_ADDRESSES_KEPT = 10_000


@dataclass
class _Window:
    ends: float = field(default_factory=lambda: monotonic() + WINDOW_SECONDS)
    # A client that repeats one revoked token learns nothing by it, so that counts once.
    wrong: set[int] = field(default_factory=set)


class GuessLimit:
    """Only the event loop calls it, so no burst of requests slips between check and count."""

    def __init__(self) -> None:
        self._windows: LRUCache[str, _Window] = LRUCache(_ADDRESSES_KEPT)

    def count(self, address: str, secret: str, is_valid: bool) -> None:
        """Raise a 429 if this address may not learn whether its secret is valid."""
        # Many people may share an address. A long secret was not guessed, so it always passes.
        if is_valid and len(secret.strip()) >= SHORTEST_SAFE_TOKEN:
            return
        window = self._windows.get(address)
        if window is None or window.ends <= monotonic():
            window = self._windows[address] = _Window()
        if len(window.wrong) >= MOST_FAILURES:
            wait = int(window.ends - monotonic()) + 1
            detail = (
                f"Too many wrong tokens came from your address. Wait {wait} s, or use a token "
                "that 'justright token' made, which works at once."
            )
            raise HTTPException(429, detail, {"Retry-After": str(wait)})
        if not is_valid:
            window.wrong.add(hash(secret))
            if len(window.wrong) == MOST_FAILURES:
                logger.warning("%d wrong tokens came from %r", MOST_FAILURES, address)
