"""Event streams, with the test writing what a worker would."""

import asyncio

from justright.app.poller import Poller
from justright.app.stream import job_events
from justright.store import events, sweeping
from tests.service.helpers import epochs_in, parse_events


def open_stream(queue, poller, job_id):
    head = queue.do(events.heads, [job_id])[job_id]
    return job_events(poller, queue.job(job_id), head, after=0)


async def read_until(stream, wanted=lambda event: False):
    seen = []
    async with asyncio.timeout(60):
        async for chunk in stream:
            seen += parse_events(chunk.decode().splitlines())
            if any(map(wanted, seen)):
                break
    return seen


def finished_job(queue, epochs):
    job_id = queue.submit()
    lease = queue.claim(job_id)
    queue.record(lease, *range(1, epochs + 1))
    queue.complete_pack(lease)
    queue.finish(job_id)
    return job_id


def test_finished_job_is_announced_only_after_its_points(api, queue):
    response = api.get(f"/jobs/{finished_job(queue, 1200)}/events")
    *points, last = parse_events(response.text.splitlines())

    assert response.headers["content-type"].startswith("text/event-stream")
    assert [point.data["epoch"] for point in points] == list(range(1, 1201))
    assert (last.name, last.data["state"]) == ("job", "succeeded")
    ids = [event.id for event in (*points, last)]
    assert ids == sorted(set(ids))


def test_stream_resumes_after_the_given_event(api, queue):
    path = f"/jobs/{finished_job(queue, 5)}/events"

    def read(**options):
        return list(parse_events(api.get(path, **options).text.splitlines()))

    ids = [event.id for event in read() if event.name == "point"]
    header = {"Last-Event-ID": str(ids[2])}
    assert epochs_in(read(headers=header)) == [4, 5]
    assert epochs_in(read(params={"after": ids[0]})) == [2, 3, 4, 5]
    assert epochs_in(read(params={"after": ids[0]}, headers=header)) == [4, 5]
    assert epochs_in(read(params={"after": 10**30})) == []


def test_every_open_stream_gets_every_point_before_the_end(queue, db):
    job_id = queue.submit()

    def work():
        lease = queue.claim(job_id)
        for epoch in range(1, 61):
            queue.record(lease, epoch)
        queue.complete_pack(lease)
        queue.finish(job_id)

    async def watch():
        poller = Poller(db)
        streams = [read_until(open_stream(queue, poller, job_id)) for _ in range(50)]
        return await asyncio.gather(asyncio.to_thread(work), *streams)

    for seen in asyncio.run(watch())[1:]:
        assert epochs_in(seen) == list(range(1, 61))
        states = [event.data.get("state") for event in seen]
        assert (states[0], states.index("succeeded")) == ("queued", len(seen) - 1)


def test_stream_tells_of_a_dead_worker_and_repeats_no_point_with_the_next(queue, db):
    job_id = queue.submit()
    queue.record(queue.claim(job_id), 1, 2)

    async def watch():
        stream = open_stream(queue, Poller(db), job_id)
        assert epochs_in(await read_until(stream, lambda event: event.name == "point")) == [1, 2]
        queue.silence_workers()
        assert await read_until(stream, lambda event: event.data["workers_alive"] == 0)
        queue.expire_leases()
        sweeping.requeue_expired(db, max_attempts=3)
        queue.record(queue.claim(job_id), 1, 2, 3)
        assert epochs_in(await read_until(stream, lambda event: event.name == "point")) == [3]

    asyncio.run(watch())
