"""Timing searches over HTTP."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from time import perf_counter

import requests

WARMING_SEARCHES, CLIENTS = 5, 8


def median_milliseconds(address: str, photos: Sequence[bytes]) -> float:
    """For a lone client."""
    _seconds_each(address, photos[:WARMING_SEARCHES])
    return 1000 * median(_seconds_each(address, photos))


def requests_a_second(address: str, photos: Sequence[bytes]) -> float:
    """For clients that each send the next photo as soon as they have an answer."""
    started = perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda n: _seconds_each(address, photos[n::CLIENTS]), range(CLIENTS)))
    return len(photos) / (perf_counter() - started)


def _seconds_each(address: str, photos: Sequence[bytes]) -> list[float]:
    times = []
    with requests.Session() as session:
        session.trust_env = False  # Looking for a proxy would take a millisecond of each request.
        for photo in photos:
            started = perf_counter()
            session.post(f"{address}/v1/search", files={"photo": photo}).raise_for_status()
            times.append(perf_counter() - started)
    return times
