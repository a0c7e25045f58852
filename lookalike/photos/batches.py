"""Streaming work over photos, so that memory never holds more than two batches of pixels."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, islice

from lookalike.cpus import available_cpus

BATCH = 128
MAX_THREADS = 16


def in_batches[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], threads: int | None = None
) -> Iterator[list[Result]]:
    """Do `work` on every item, on all cores, one batch ahead of the caller."""
    if len(items) == 1:
        yield [work(items[0])]
        return
    threads = threads or min(available_cpus(), MAX_THREADS)
    share = -(-BATCH // threads)  # One task a thread: a task a photo costs more than a small photo.

    def run(some: Sequence[Item]) -> list[Result]:
        return [work(item) for item in some]

    with ThreadPoolExecutor(threads) as pool:

        def begin() -> Iterator[list[Result]]:
            return pool.map(run, batched(islice(pending, BATCH), share, strict=False))

        pending = iter(items)
        ahead = begin()
        for _ in range(0, len(items), BATCH):
            current, ahead = ahead, begin()
            yield [result for part in current for result in part]
