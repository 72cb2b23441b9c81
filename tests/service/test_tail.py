import asyncio

from hypothesis import given
from hypothesis import strategies as st

from justright.app.tail import Tail


async def follow(tail, cursor, heads):
    seen = []
    for last_event in heads:
        while cursor < last_event:
            points, cursor = await tail.page(cursor, last_event)
            seen += map(int, points.split())
    return seen


class Store:
    """Every seventh event is no point."""

    def __init__(self):
        self.rows_read = 0

    def points(self, after, until):
        return [number for number in range(after + 1, until + 1) if number % 7]

    async def read(self, _query, _job_id, after, until):
        await asyncio.sleep(0)
        self.rows_read += len(points := self.points(after, until))
        return [(number, b"%d " % number) for number in points]


@given(st.lists(st.lists(st.integers(0, 5000), min_size=2).map(sorted), min_size=1, max_size=6))
def test_streams_at_any_place_and_pace_get_each_point_once(streams):
    async def watch():
        tail = Tail(Store().read, "job")
        return await asyncio.gather(*(follow(tail, first, heads) for first, *heads in streams))

    assert asyncio.run(watch()) == [Store().points(each[0], each[-1]) for each in streams]


def test_streams_that_keep_up_share_one_reading_and_only_a_page_is_kept():
    store = Store()
    tail = Tail(store.read, "job")

    async def watch():
        for start in range(0, 6000, 600):
            heads = [range(start + step, start + 601, step) for step in (10, 25, 300, 600)]
            await asyncio.gather(*(follow(tail, start, each) for each in heads))

    asyncio.run(watch())
    assert store.rows_read == len(store.points(0, 6000))
    assert len(tail._kept) <= 1000
