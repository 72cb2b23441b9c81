"""What the queue's operations cost Postgres as the workers grow, and what one real worker needs.

The many workers are rows: each holds a pack of a study of ten packs, as many packs wait, and
10,000 jobs have finished. One connection makes the calls, so nothing waits for a lock.
"""

import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count, cycle
from pathlib import Path

from sqlalchemy import insert, text

from benchmarks.common import describe_hardware, print_table
from justright.store import census, events, progress, sweeping, tables, tasks, workers
from justright.store.database import connect
from tests.service.helpers import ENDLESS, SPEC, WORKER, Queue, a_point
from tests.support.backends import Redis, running_postgres
from tests.support.service import Service, migrate, settings_from

FLEETS = (10, 100, 1000)
CALLS = 50
PACK = 8
WATCHED_SECONDS = 20


@contextmanager
def installation(postgres):
    with tempfile.TemporaryDirectory() as home, postgres.database() as url:
        env = {"JUSTRIGHT_HOME": home, "JUSTRIGHT_DATABASE_URL": url}
        migrate(env)
        engine = connect(settings_from(env))
        yield env, engine
        engine.dispose()


def operations(queue, size):
    """Fill the database, and give each operation as a function."""
    old = {"kind": "train", "state": "succeeded", "spec": SPEC, "device": "auto"}
    with queue.db.begin() as tx:
        tx.execute(insert(tables.job).values(old), [{"id": f"j{n}"} for n in range(10_000)])
        done = [{"id": f"t{n}", "job_id": f"j{n // 2}"} for n in range(20_000)]
        tx.execute(insert(tables.task).values(kind="pack", state="done", attempt=1), done)
    fleet = [replace(WORKER, id=f"w{n}") for n in range(size)]
    job_ids = [queue.submit([PACK] * 10) for _ in range(size // 5)]
    task_ids = [task_id for job_id in job_ids for task_id in queue.queued(job_id)[:5]]
    leases = [queue.do(tasks.take, task_ids[n], me.id, 3600) for n, me in enumerate(fleet)]
    for me in fleet:
        queue.do(workers.beat, me)
    with queue.db.begin() as tx:
        tx.execute(text("UPDATE worker SET heartbeat_at = now() + interval '1 hour'"))
        tx.execute(text("ANALYZE"))
    packs = cycle([(lease, queue.run_ids(lease)) for lease in leases[:CALLS]])
    epochs, me = count(1), fleet[0]

    def write_points():
        (lease, run_ids), point = next(packs), a_point(next(epochs))
        queue.do(progress.record, lease, [progress.NewPoint(each, point) for each in run_ids])

    def sweep():
        sweeping.requeue_expired(queue.db, 3)
        queue.do(sweeping.first_expiry)

    def claim():
        with queue.db.connect() as tx:  # Rolled back, so that the queue stays as long.
            assert tasks.claim(tx, "", me.id, 3600)

    return {
        f"Write {PACK} points": write_points,
        "Renew a lease": lambda: queue.do(progress.record, next(packs)[0], []),
        "Heartbeat": lambda: queue.do(workers.beat, fleet[-1]),
        "Look for expired leases": sweep,
        "Look for lost wake-ups": lambda: queue.do(sweeping.take_unanswered, 3600, me.id),
        "Claim": claim,
        "A server's poll of 10 jobs": lambda: queue.do(events.heads, job_ids[:10]),
        "Metrics": lambda: queue.do(census.take),
    }


def cost_of(operation, queue):
    """Postgres's CPU milliseconds, the caller's, and bytes of write-ahead log, for one call."""
    position = text("SELECT pg_backend_pid(), pg_current_wal_insert_lsn() - '0/0'")

    def meters():
        pid, log_bytes = queue.do(lambda tx: tx.execute(position).one())
        nanoseconds = int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])
        return nanoseconds / 1e6, time.process_time() * 1000, int(log_bytes)

    operation()
    before = meters()
    for _ in range(CALLS):
        operation()
    return [(end - start) / CALLS for start, end in zip(before, meters(), strict=True)]


def print_costs(postgres):
    costs = {}
    for size in FLEETS:
        with installation(postgres) as (env, engine):
            queue = Queue(engine, settings_from(env))
            for name, operation in operations(queue, size).items():
                costs.setdefault(name, []).append(cost_of(operation, queue))
    header = [f"Postgres, {size:,} workers" for size in FLEETS]
    print_table(
        ["Operation", *header, "Calls a second on a core", "The caller", "Log, bytes"],
        [
            [
                name,
                *(f"{each[0]:.2f}" for each in found),
                f"{1000 / ms:,.0f}",
                f"{own:.2f}",
                round(log),
            ]
            for name, found in costs.items()
            for ms, own, log in found[-1:]
        ],
    )


def print_one_worker(postgres):
    """A real worker that trains a pack of default networks on the sample data."""
    with installation(postgres) as (env, engine), Redis() as redis:
        service = Service(env | {"JUSTRIGHT_BROKER_URL": redis.url}).start()
        try:
            study = {"kind": "study", "vary": {"l2.strength": [1]}, "seeds": PACK // 2, **ENDLESS}
            job_id = service.submit(service.sample(), **study)
            service.wait_until(lambda: service.job(job_id)["runs"][0]["epoch"], "a point")
            worker = max(service.children(), key=lambda child: child.pid)
            sizes, end = {}, time.monotonic() + WATCHED_SECONDS
            while time.monotonic() < end:
                for file in service.home.glob("artifacts/jobs/*/checkpoints/*/*"):
                    with suppress(FileNotFoundError):
                        sizes[file] = file.stat().st_size
                time.sleep(0.5)
            ports = [each.raddr.port for each in worker.net_connections() if each.raddr]
            on_postgres = ports.count(engine.url.port)
            print(f"Connections: {on_postgres} to Postgres, {len(ports) - on_postgres} to Redis")
            print(
                f"{len(sizes)} checkpoints of {max(sizes.values()):,} bytes in {WATCHED_SECONDS} s"
            )
        finally:
            service.kill()


def main():
    print(describe_hardware())
    with running_postgres() as postgres:
        print_costs(postgres)
        print_one_worker(postgres)


if __name__ == "__main__":
    main()
