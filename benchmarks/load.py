"""200 event streams and 50 requests a second while a study runs, on Postgres and Redis.

Requests leave on a fixed schedule, and their latency counts from then. Each stream drops its
connection about once a minute and resumes. At the end, each must have had exactly the points in
the database, in order. It exits with 1 on any error.
"""

import argparse
import asyncio
import json
import random
import re
import tempfile
import time
from array import array
from collections import defaultdict
from contextlib import asynccontextmanager, closing

import numpy as np
import psutil
import psycopg

from benchmarks.common import describe_hardware, print_table
from tests.support.backends import Redis, running_postgres
from tests.support.service import Service

STUDY = {
    "kind": "study",
    "vary": {"dropout.rate": [0, 0.1, 0.3, 0.5], "l2.strength": [0, 1, 10, 100]},
    "training": {"max_epochs": 1000},
    "early_stopping": {"patience": 1000},
}
POINT_ID = re.compile(rb"^event: point\ndata: .*\nid: (\d+)$", re.MULTILINE)
SECONDS_CONNECTED = 60


@asynccontextmanager
async def answer_to(server, path, body=None, last_event=0):
    """The answer's body. On a bare socket, since httpx would take more CPU than the server."""
    content = json.dumps(body) if body else ""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port, limit=2**20)
    with closing(writer):
        writer.write(
            f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {server.token}\r\nLast-Event-ID: {last_event}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n"
            f"Connection: close\r\n\r\n{content}".encode()
        )
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        yield reader


class Viewer:
    def __init__(self, server, job_id, rng):
        self.points, self.connections = array("q"), 0
        self._server, self._job_id, self._rng = server, job_id, rng

    async def follow(self):
        """Until the server ends the stream, which it may do only after a cancelled job."""
        while (last := await self._connect_once()) is None:
            pass
        assert b'"state":"cancelled"' in last, "a stream ended before its job"

    async def _connect_once(self):
        self.connections += 1
        leave_at = time.monotonic() + self._rng.expovariate(1 / SECONDS_CONNECTED)
        path, chunk = f"/api/v1/jobs/{self._job_id}/events", b""
        last_event = self.points[-1] if self.points else 0
        async with answer_to(self._server, path, last_event=last_event) as reader:
            while size := int(await reader.readline(), 16):
                chunk = await reader.readexactly(size + 2)
                self.points.extend(map(int, POINT_ID.findall(chunk)))
                if time.monotonic() > leave_at:
                    return None
        return chunk


def request_mix(dataset_id, model_id, study):
    """Each kind of request: its share in percent, its path and its body."""
    row = {f"x{number}": 0.1 * number for number in range(1, 37)}
    predict, api = f"/api/v1/models/{model_id}/predict", f"/api/v1/jobs/{study['id']}"
    return {
        "Predict one row": (35, predict, {"rows": [row]}),
        "Predict 100 rows": (5, predict, {"rows": [row] * 100}),
        "A run's curve": (14, f"/api/v1/runs/{study['runs'][0]['id']}/curve?max_points=200", None),
        "The list of jobs": (15, "/api/v1/jobs", None),
        "The study": (10, api, None),
        "The study's curves": (2, f"{api}/curves", None),
        "The study's page": (2, f"/jobs/{study['id']}", None),
        "A dataset": (6, f"/api/v1/datasets/{dataset_id}", None),
        "A model": (7, f"/api/v1/models/{model_id}", None),
        "Readiness": (2, "/healthz", None),
        "Metrics": (2, "/metrics", None),
    }


async def send_requests(server, mix, rate, seconds):
    """The latencies of each kind of request, and the errors."""
    latencies, errors = defaultdict(list), []
    names = random.Random(0).choices(
        list(mix), [each[0] for each in mix.values()], k=rate * seconds
    )

    async def send(name, due):
        _, path, body = mix[name]
        try:
            async with asyncio.timeout(30), answer_to(server, path, body) as reader:
                await reader.read()
        except (AssertionError, EOFError, OSError) as error:
            errors.append(f"{name}: {error!r}")
        latencies[name].append(time.monotonic() - due)

    async with asyncio.TaskGroup() as tasks:
        began = time.monotonic()
        for number, name in enumerate(names):
            due = began + number / rate
            await asyncio.sleep(due - time.monotonic())
            tasks.create_task(send(name, due))
    return latencies, errors


async def watch_memory(processes, seconds):
    """Each process's resident MB at the start, and after each fifth of the time."""
    samples = []
    for fifth in range(6):
        await asyncio.sleep(seconds / 5 if fifth else 0)
        samples.append([f"{each.memory_info().rss / 1e6:.0f}" for each in processes.values()])
    return dict(zip(processes, zip(*samples, strict=True), strict=True))


def cpu_seconds(processes):
    """With that of their children, since Postgres has one for each connection."""
    return np.array(
        [
            sum(sum(each.cpu_times()[:4]) for each in [process, *process.children()])
            for process in processes.values()
        ]
    )


async def measure(server, processes, database, options):
    dataset_id = server.sample()
    model_id = server.wait_for_job(server.submit(dataset_id))["model_id"]
    study = server.wait_for_job(server.submit(dataset_id, **STUDY), "running")
    mix = request_mix(dataset_id, model_id, study)
    for _, path, body in mix.values():  # Their first use imports libraries.
        server.http.request("POST" if body else "GET", server.url + path, json=body)

    viewers = [Viewer(server, study["id"], random.Random(n)) for n in range(options.streams)]
    following = asyncio.gather(*(viewer.follow() for viewer in viewers))
    before = cpu_seconds(processes)
    (latencies, errors), memory = await asyncio.gather(
        send_requests(server, mix, options.rate, options.seconds),
        watch_memory(processes, options.seconds),
    )
    cpu = cpu_seconds(processes) - before
    cancelled = server.http.post(f"/jobs/{study['id']}/cancel").json()
    assert cancelled["cancel_requested"], "the study ended too soon"
    await following

    query = "SELECT event FROM point WHERE job_id = %s ORDER BY event"
    stored = array("q", (event for (event,) in database.execute(query, [study["id"]])))
    wrong = sum(viewer.points != stored for viewer in viewers)
    print(f"{sum(map(len, latencies.values())):,} requests, {len(errors)} errors", *errors[:5])
    print(
        f"{len(viewers)} streams on {sum(viewer.connections for viewer in viewers):,} connections, "
        f"{len(stored):,} points each, {wrong} with a point missed, doubled or out of order"
    )
    latencies["All"] = np.concatenate(list(latencies.values()))
    print_table(
        ["Request", "Count", "Median, ms", "99th percentile, ms"],
        [
            [name, len(latencies[name])]
            + [f"{1000 * each:,.0f}" for each in np.percentile(latencies[name], [50, 99])]
            for name in [*mix, "All"]
            if name in latencies
        ],
    )
    print_table(
        ["Process", "CPU, s", "Resident MB at the start and after each fifth"],
        [[name, f"{s:.0f}", ", ".join(memory[name])] for name, s in zip(memory, cpu, strict=True)],
    )
    return not errors and not wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--streams", type=int, default=200)
    parser.add_argument("--rate", type=int, default=50, help="requests a second")
    options = parser.parse_args()
    print(describe_hardware())
    with (
        tempfile.TemporaryDirectory() as home,
        running_postgres() as postgres,
        postgres.database() as url,
        psycopg.connect(url, autocommit=True) as database,
        Redis() as redis,
    ):
        env = {
            "JUSTRIGHT_HOME": home,
            "JUSTRIGHT_DATABASE_URL": url,
            "JUSTRIGHT_BROKER_URL": redis.url,
            "JUSTRIGHT_LOG_LEVEL": "info",
            "JUSTRIGHT_LOG_FORMAT": "json",
        }
        service = Service(env).start()
        try:
            server, worker, *_ = sorted(service.children(), key=lambda child: child.pid)
            processes = {
                "Server": server,
                "Worker": worker,
                "Postgres": psutil.Process(database.info.backend_pid).parent(),
                "Redis": psutil.Process(redis.process.pid),
            }
            passed = asyncio.run(measure(service, processes, database, options))
            complaints = re.findall('.*"level": "(?!info).*', service.output)
            print(f"{len(complaints)} warnings or errors in the log", *complaints[:5], sep="\n")
        finally:
            service.kill()
    raise SystemExit(not passed or bool(complaints))


if __name__ == "__main__":
    main()
