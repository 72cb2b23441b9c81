"""Write a task's checkpoints to the artifact store, and find the newest that is whole."""

import logging
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from justright.engine.checkpoint import Checkpoint, Checkpoints
from justright.store.artifacts import Artifacts
from justright.store.progress import Checkpointed, Resumed, StoredCheckpoint
from justright.store.sql import new_id
from justright.store.tasks import Lease
from justright.worker.recorder import Recorder

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN = 2.0
_MOST_SHARE_OF_TIME = 0.04
_KEPT = 2  # so that a damaged one costs seconds


@dataclass
class TaskCheckpoints:
    """A checkpoint counts once the task's row names it.

    That write is fenced, and follows all the points and ends of runs before it, so a checkpoint
    is whole and never ahead of the curve.
    """

    artifacts: Artifacts
    lease: Lease
    recorder: Recorder
    stored: list[StoredCheckpoint]  # the oldest first
    _due_at: float = 0.0

    def is_due(self) -> bool:
        # While the database is away, more files would only pile up.
        return time.monotonic() > self._due_at and not self.recorder.is_behind

    def save(self, run_ids: Sequence[str], checkpoint: Checkpoint) -> None:
        """One that cannot be written, as on a full disk, is no reason to stop training."""
        self.recorder.check()
        began, path = time.monotonic(), f"{self.lease.checkpoint_folder}/{new_id()}.safetensors"
        if not self.recorder.is_behind:
            self._drop_replaced()
        try:
            self.artifacts.write(path, content := checkpoint.to_bytes())
        except Exception as error:  # each store's client has errors of its own
            logger.warning("Job %s trains on without a checkpoint: %s", self.lease.job_id, error)
        else:
            self.stored.append(StoredCheckpoint(path, zlib.crc32(content), list(run_ids)))
            self.recorder.add(Checkpointed(self.stored[-_KEPT:]))
        now = time.monotonic()
        self._due_at = now + max(_SECONDS_BETWEEN, (now - began) / _MOST_SHARE_OF_TIME)

    def _drop_replaced(self) -> None:
        replaced, self.stored = self.stored[:-_KEPT], self.stored[-_KEPT:]
        for each in replaced:
            # The halves of a pack that was split start from the same files.
            if each.path.startswith(self.lease.checkpoint_folder):
                self.artifacts.discard(each.path)

    def latest(self, run_ids: Sequence[str]) -> Checkpoint | None:
        checkpoint = self._newest_whole(run_ids)
        self._due_at = time.monotonic() + _SECONDS_BETWEEN
        if self.lease.attempt > 1 or checkpoint:
            self.recorder.add(
                Resumed(run_ids, checkpoint.progress.epochs_done if checkpoint else 0)
            )
        return checkpoint

    def _newest_whole(self, run_ids: Sequence[str]) -> Checkpoint | None:
        for stored in reversed(self.stored):
            if not set(run_ids) <= set(stored.run_ids):
                continue
            try:
                content = self.artifacts.read(stored.path)
                if zlib.crc32(content) != stored.checksum:
                    raise ValueError("its checksum is wrong")
                indices = {stored.run_ids.index(run_id): i for i, run_id in enumerate(run_ids)}
                return Checkpoint.from_bytes(content).only(indices)
            except (FileNotFoundError, ValueError) as error:
                logger.warning("Job %s skips a damaged checkpoint: %s", self.lease.job_id, error)
        return None


@dataclass(frozen=True)
class PackCheckpoints(Checkpoints):
    """Those of one of the task's packs."""

    task: TaskCheckpoints
    run_ids: Sequence[str]

    def latest(self) -> Checkpoint | None:
        return self.task.latest(self.run_ids)

    def is_due(self) -> bool:
        return self.task.is_due()

    def save(self, checkpoint: Checkpoint) -> None:
        self.task.save(self.run_ids, checkpoint)
