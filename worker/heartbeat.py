"""Say that this worker is alive, and take tasks back from those that are not."""

from datetime import datetime, timedelta

from sqlalchemy import Engine

from justright.settings import Settings
from justright.store import sweeping, workers

BEAT_SECONDS = 1.0
_GRACE_SECONDS = 3
_MOST_SECONDS_UNSWEPT = 15


class Heartbeat:
    def __init__(self, engine: Engine, settings: Settings, me: workers.Worker) -> None:
        self._engine = engine
        self._settings = settings
        self._me = me
        self._last_beat: datetime | None = None
        self._steady_seconds = 0.0
        self._sweep_at: datetime | None = None

    def beat(self) -> None:
        with self._engine.begin() as tx:
            time = workers.beat(tx, self._me)
        gap = (time - (self._last_beat or time)).total_seconds()
        self._steady_seconds = self._steady_seconds + gap if gap < _GRACE_SECONDS else 0
        self._last_beat = time
        # After an outage or a laptop's sleep every lease looks expired: let the holders renew.
        if self._steady_seconds >= _GRACE_SECONDS and time >= (self._sweep_at or time):
            self._sweep(time)

    def _sweep(self, time: datetime) -> None:
        """It reads every running task, so the next waits until a lease can have run out."""
        sweeping.requeue_expired(self._engine, self._settings.max_attempts)
        latest = time + timedelta(seconds=min(self._settings.lease_seconds, _MOST_SECONDS_UNSWEPT))
        with self._engine.begin() as tx:
            self._sweep_at = min(sweeping.first_expiry(tx) or latest, latest)

    def leave(self) -> None:
        with self._engine.begin() as tx:
            workers.leave(tx, self._me.id)
