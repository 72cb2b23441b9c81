"""A staged job whose worker is the test, on a running service."""

from justright.spec.runs import RunSpec
from justright.store import jobs, lifecycle, progress, runs, tasks
from justright.store.database import connect
from tests.service.helpers import a_point, an_outcome
from tests.support.service import settings_from


class ScriptedJob:
    """Its task is taken in the transaction that queues it, so the service's worker gets none."""

    def __init__(self, site, spec):
        self.db = connect(settings_from(site.env))
        with self.db.begin() as tx:
            self.id = jobs.create(tx, spec, []).id
            self._take(tx)

    def stage(self, losses, ends=True, **figures):
        """`losses` holds each run's validation losses, by label. Gives the runs' ids."""
        with self.db.begin() as tx:
            run_ids = tasks.add_runs(tx, self.lease, [RunSpec()] * len(losses), list(losses))
            news = [
                progress.NewPoint(run_id, a_point(epoch, val_loss=loss, **figures))
                for run_id, curve in zip(run_ids, losses.values(), strict=True)
                for epoch, loss in enumerate(curve, 1)
            ]
            if ends:
                news += [
                    progress.RunEnded(run_id, an_outcome(stopped_epoch=len(curve)), {})
                    for run_id, curve in zip(run_ids, losses.values(), strict=True)
                ]
            progress.record(tx, self.lease, news)
        return run_ids

    def start_again(self):
        """As an attempt that decides otherwise than the last, and so voids its stages."""
        with self.db.begin() as tx:
            tasks.hand_back(tx, self.lease)
            self._take(tx)
            void = [run.id for run in runs.stored_of_task(tx, self.lease.task_id)]
            tasks.add_runs(tx, self.lease, [], in_place_of=void)

    def _take(self, tx):
        self.lease = tasks.take(tx, tasks.queued_of_job(tx, self.id)[0], "script", 600)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.db.begin() as tx:
            lifecycle.end(tx, self.id, "cancelled")
        self.db.dispose()
