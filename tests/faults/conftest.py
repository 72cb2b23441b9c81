import pytest

from tests.browser.conftest import sign_in
from tests.faults.patient import Patient
from tests.support.cluster import SHORT_LEASE, Cluster

__all__ = ["sign_in"]


@pytest.fixture(scope="module", params=["embedded", "services"])
def cluster(request, tmp_path_factory):
    """Two workers, so that one can take over. Each test leaves everything running."""
    with Cluster(tmp_path_factory.mktemp("cluster"), request.param, 2, SHORT_LEASE) as cluster:
        yield cluster


@pytest.fixture
def patient(cluster):
    patient = Patient(cluster)
    yield patient
    cluster.server.http.post(f"/jobs/{patient.id}/cancel")
