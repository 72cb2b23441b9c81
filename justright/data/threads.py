"""Keep the cores busy. Threads are enough, since Polars, Pillow and zlib free the interpreter."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """In order."""
    threads = min(cpu_count(), MOST_THREADS)
    step = min(len(items) // (8 * threads) + 1, 64)
    batches = (items[start : start + step] for start in range(0, len(items), step))
    with ThreadPoolExecutor(threads) as pool:
        for results in pool.map(lambda batch: [work(item) for item in batch], batches):
            yield from results


def in_background(work: Callable[[], Result]) -> Future[Result]:
    pool = ThreadPoolExecutor(1)
    result = pool.submit(work)
    pool.shutdown(wait=False)
    return result


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Make each item while the one before it is used. None ends them."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
