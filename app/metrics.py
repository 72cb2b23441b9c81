"""Prometheus metrics: this process's own, and the installation's, counted in the database."""

from collections.abc import Iterable, Iterator, Mapping
from typing import get_args

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Engine

from justright.app.poller import Poller
from justright.store import census
from justright.views import JobState

router = APIRouter(tags=["operations"])

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_TASK_STATES = ("waiting", "queued", "running", "done", "dropped")


class Metrics:
    def __init__(self, engine: Engine, poller: Poller) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        self._requests = Counter(
            "justright_http_requests",
            "Requests that this server answered.",
            ["method", "route", "status"],
            registry=self.registry,
        )
        self._latency = Histogram(
            "justright_http_request_duration_seconds",
            "Time until this server's answer began.",
            ["method", "route"],
            registry=self.registry,
            buckets=_BUCKETS,
        )
        Gauge(
            "justright_open_streams", "Event streams open on this server.", registry=self.registry
        ).set_function(lambda: poller.open_streams)
        ProcessCollector(registry=self.registry)
        self.registry.register(_Installation(engine))

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._latency.labels(method, route).observe(seconds)


class _Installation(Collector):
    """Counted at each scrape, so every server gives the same figures."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._engine.begin() as tx:
            counted = census.take(tx)
        yield _gauge_by("state", get_args(JobState), "jobs", "Stored jobs.", counted.jobs)
        yield _gauge_by("state", _TASK_STATES, "tasks", "Stored tasks.", counted.tasks)
        yield _gauge_by("device", ("cpu", "cuda"), "workers", "Live workers.", counted.workers)
        yield GaugeMetricFamily(
            "justright_task_retries", "Attempts after a stored task's first.", counted.retries
        )
        yield GaugeMetricFamily(
            "justright_queue_age_seconds",
            "How long the oldest queued task has waited.",
            counted.longest_wait_seconds,
        )


def _gauge_by(
    label: str, usual: Iterable[str], name: str, meaning: str, counts: Mapping[str, int]
) -> GaugeMetricFamily:
    """The usual values are always there, because an alert cannot see a series that is missing."""
    gauge = GaugeMetricFamily(f"justright_{name}", meaning, labels=[label])
    for value, count in {**dict.fromkeys(usual, 0), **counts}.items():
        gauge.add_metric([value], count)
    return gauge


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format."""
    content = generate_latest(request.app.state.metrics.registry)
    return Response(content, media_type=CONTENT_TYPE_PLAIN_0_0_4)
