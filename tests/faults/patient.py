"""A job that trains until it is cancelled, so that a fault hits it on a machine of any speed."""

from tests.service.helpers import ENDLESS
from tests.support.cluster import Cluster, traces
from tests.support.waiting import wait_until

SPEC = ENDLESS | {
    "network": {"hidden": [64, 64]},
    "regularizers": [{"type": "dropout"}, {"type": "weight_averaging"}],
}


class Patient:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._server = cluster, cluster.server
        cluster.processes()
        self.id = self._server.submit(self._server.sample(), **SPEC)

    @property
    def run(self):
        return self._server.job(self.id)["runs"][0]

    def holder(self):
        return wait_until(lambda: self._cluster.holder(self.id), "a worker to take the job")

    def wait_for_checkpoints(self, count=1):
        wait_until(lambda: len(self._cluster.checkpoints(self.id)) >= count, "a checkpoint")

    def wait_for_more_epochs(self):
        epoch = self.run["epoch"]
        wait_until(lambda: self.run["epoch"] > epoch + 1, "more epochs")

    def wait_for_a_resume(self):
        wait_until(lambda: self.run["resumed_from_epoch"] is not None, "the job to resume")
        self.wait_for_more_epochs()

    def end(self):
        """Cancel it, and compare it with an unbroken job of as many epochs."""
        server = self._server

        def cancelled_with_a_model():
            server.http.post(f"/jobs/{self.id}/resume")
            self.wait_for_more_epochs()
            server.http.post(f"/jobs/{self.id}/cancel")
            job = server.wait_for_job(self.id)
            # On a crowded machine a live worker may pass for dead, and then its task is dropped.
            return job["runs"][0]["outcome"] and job["model_id"] and job

        job = wait_until(cancelled_with_a_model, "a model")
        limit = {"training": {"max_epochs": job["runs"][0]["epoch"]}}
        unbroken = server.wait_for_job(server.submit(job["dataset_id"], **SPEC | limit))
        assert traces(server, job) == traces(server, unbroken)
